"""How to read and merge inputs."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Keyword arguments of `read` and `Store.load`, and the reading options of every command."""

    layout: Literal["movielens", "adjacency"] | None = None
    """A file without column names: MovieLens ratings, or lines of a consumer and their products."""
    columns: str | None = None
    """Name the columns of a file with no header, as in product,consumer,_,weight,time."""
    consumer_column: str | None = None
    """The column that identifies the consumer."""
    product_column: str | None = None
    """The column that identifies the product."""
    weight_column: str | None = None
    """The column with the quantity, play count or rating."""
    time_column: str | None = None
    """The column with the time of the event."""
    name_column: str | None = None
    """The column with the product's name."""
    order_column: str | None = None
    """The column that identifies the order."""
    min_weight: float | None = None
    """Skip rows under this weight, and never recommend those products back."""
    missing: tuple[str, ...] = ()
    """An id that stands for nobody, such as NA or guest."""
    date_format: str | None = None
    """How dates are written, as in %d/%m/%Y."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook."""
    skip_bad_rows: bool = False
    """Count rows that cannot be read, instead of stopping."""
    missing_lines: Literal["keep", "drop"] | None = None
    """What to do with known lines that a new copy of their order lacks."""
    on_overlap: Literal["add", "replace"] | None = None
    """What to do when an input without times or order ids repeats a known pair."""
