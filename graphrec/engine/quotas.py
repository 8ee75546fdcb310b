"""Taking the best products that fit under quotas. This one function runs plain and compiled."""

import numpy as np
from numpy.typing import NDArray

TAKEN, UNSEEN = -1, -2


def take_within_quotas(
    offered: NDArray[np.int64],
    sizes: NDArray[np.int64],
    groups: NDArray[np.int32],
    limits: NDArray[np.int64],
    last_group: int,
) -> NDArray[np.int64]:
    """For each product: `TAKEN`, `UNSEEN` once its list is full, or the first quota it breaks.

    Each row of `offered` is best first, with -1 for none. `groups` has a row for each quota and a
    column for each product. A group is a number up to `last_group`, or -1 for no limit.
    """
    verdicts = np.full(offered.shape, UNSEEN)
    # Group -1 counts in a spare column at the end.
    counts = np.zeros((len(limits), last_group + 2), np.int32)
    for row in range(len(offered)):
        taken = 0
        for rank in range(offered.shape[1]):
            product, verdict = offered[row, rank], TAKEN
            if taken == sizes[row]:
                break
            if product < 0:
                continue
            for quota in range(len(limits) - 1, -1, -1):
                group = groups[quota, product]
                if group >= 0 and counts[quota, group] >= limits[quota]:
                    verdict = quota
            verdicts[row, rank] = verdict
            if verdict == TAKEN:
                taken += 1
                for quota in range(len(limits)):
                    counts[quota, groups[quota, product]] += 1
        for rank in range(offered.shape[1]):
            if verdicts[row, rank] == TAKEN:
                for quota in range(len(limits)):
                    counts[quota, groups[quota, offered[row, rank]]] = 0
    return verdicts
