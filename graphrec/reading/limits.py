"""How large an input may be. The limits bound memory, and lie far above a shop's exports."""

from graphrec.errors import DataError

MAX_FILE_BYTES = 8 * 2**30
MAX_FIELD_CHARACTERS = 10_000_000
MAX_ID_CHARACTERS = 2_000
MAX_COLUMNS = 16_384
MAX_SHEET_CELLS = 50_000_000
MAX_WEIGHT = 1e15

# Real tables pack about tenfold. One that packs far better is let through only while it is small.
MAX_PACKING_RATIO = 100
ALWAYS_UNPACKED_BYTES = 64 * 2**20


def unpacked_limit(packed_bytes: int) -> int:
    return min(MAX_FILE_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_bytes))


def check_unpacked(label: str, packed_bytes: int, unpacked_bytes: int) -> None:
    limit = unpacked_limit(packed_bytes)
    if unpacked_bytes > limit:
        raise DataError(
            f"{label} unpacks to more than {limit // 2**20:,} MiB, the limit for a file of its "
            "size. If it is sound, save it as plain CSV."
        )
