"""From the ids that users give to indices in the graph."""

import logging
import math
import os
from collections.abc import Mapping
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphrec.errors import UnknownIdError, UsageError, quoted
from graphrec.graph.id_index import id_index
from graphrec.graph.ids import clean_id
from graphrec.graph.timeline import ProductSets
from graphrec.options import option
from graphrec.options.values import texts

log = logging.getLogger("graphrec")


class Lookup:
    def __init__(self, ids: "pd.Index[str]", kind: str) -> None:
        self._indices, self._kind = id_index(ids), kind

    def find(self, wanted: object) -> int:
        """The index of an id, or -1."""
        index = self._indices.get(str(wanted), -1)
        return self._indices.get(clean_id(wanted), -1) if index < 0 else index

    def require(self, wanted: object, advice: str = "") -> int:
        index = self.find(wanted)
        if index < 0:
            if all(self.find(part) >= 0 for part in str(wanted).split(",")):
                advice = " That is several ids. Give each on its own."
            raise UnknownIdError(f'the graph has no {self._kind} "{wanted}".{advice}')
        return index


def chosen_consumers(
    lookup: Lookup, given: object, known: "pd.Index[str]"
) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct ids that `given` is or names as a file, and the index of each, or -1."""
    if isinstance(given, os.PathLike):
        from graphrec.reading.consumer_lists import read_consumers

        given = read_consumers(given, known)
    if isinstance(given, pd.DataFrame):
        raise UsageError(f"{option('consumers')} takes ids, such as one column of a frame.")
    ids = list(dict.fromkeys(map(clean_id, texts(given))))
    return ids, np.array(list(map(lookup.find, ids)), np.intp)


def report_unknown(ids: list[str], indices: NDArray[np.intp]) -> None:
    """People sign up without buying. But a list with nobody known has the wrong kind of id."""
    unknown = np.flatnonzero(indices < 0)
    if len(unknown) == len(ids) > 0:
        raise UnknownIdError(
            f"{option('consumers')} names no known consumer. It begins {quoted(ids[0])}."
        )
    if len(unknown):
        log.warning(
            "%s has ids that are not known consumers (%s), such as %s. They are left out.",
            option("consumers"),
            f"{len(unknown):,} of {len(ids):,}",
            quoted(ids[unknown[0]]),
        )


def carts_of(products: Lookup, basket: object, rows: int, allow_unknown: bool) -> ProductSets:
    """The same cart for each of `rows` lists. A mapping gives each product's weight."""
    if isinstance(basket, pd.DataFrame):
        raise UsageError(f"{option('basket')} takes product ids, such as one column of a frame.")
    pairs = basket.items() if isinstance(basket, Mapping) else [(id_, 1) for id_ in texts(basket)]
    indices, weights = [], []
    for product, weight in pairs:
        if not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
            raise UsageError(f'the weight of "{product}" in the basket must be a number above 0.')
        if allow_unknown and products.find(product) < 0:
            log.info('the graph has no product "%s", so it does not shape the list', product)
            continue
        indices.append(
            products.require(product, f" {option('allow_unknown', True)} passes over it.")
        )
        weights.append(weight)
    return ProductSets.shared(rows, indices, np.array(weights, float))
