"""How to read and merge inputs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, Literal, Self, TypedDict

from graphrec.errors import UsageError
from graphrec.options import flag

ROLES = ("consumer", "product", "weight", "time", "name", "order")
NO_COLUMN = "_"

CATALOGUE_OPTIONS = (
    "products_sheet",
    "products_id_column",
    "name_column",
    "layout",
    "encoding",
    "decimal",
    "skip_bad_rows",
)
"""The options that say how to read a catalogue, even where no events are read."""

_CHOICES = {
    "layout": ("movielens", "adjacency"),
    "decimal": (".", ","),
    "missing_lines": ("keep", "drop"),
    "on_overlap": ("add", "replace"),
}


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
    """The column with the quantity, play count or rating, or _ for none."""
    time_column: str | None = None
    """The column with the time of the event, or _ for none."""
    name_column: str | None = None
    """The column with the product's name, or _ for none."""
    order_column: str | None = None
    """The column that identifies the order, or _ for none."""
    min_weight: float | None = None
    """Skip rows under this weight, and never recommend those products back."""
    missing: tuple[str, ...] = ()
    """An id that stands for nobody, such as NA or guest."""
    keep_id: tuple[str, ...] = ()
    """An id that looks like a placeholder, such as NA or 0, but is a real consumer."""
    date_format: str | None = None
    """How dates are written: a pattern such as %d/%m/%Y, or iso, epoch, epoch-ms or serial."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where 1.234 or 1,234 could mean two things."""
    separator: str | None = None
    """What parts the columns, if it is not a comma, semicolon, tab, bar, :: or space."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    sheet: str | None = None
    """The sheet of a workbook."""
    products_sheet: str | None = None
    """The sheet that holds the catalogue."""
    products_id_column: str | None = None
    """The catalogue's column that identifies the product."""
    skip_bad_rows: bool = False
    """Count rows that cannot be read, instead of stopping."""
    missing_lines: Literal["keep", "drop"] | None = None
    """What to do with known lines that a new copy of their order lacks."""
    on_overlap: Literal["add", "replace"] | None = None
    """What to do when an input without times or order ids repeats a known pair."""

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name)))
        if self.layout and self.columns:
            raise UsageError("--layout names the columns itself, so leave out --columns.")

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options from a caller's keywords, or from their own JSON form."""
        valid = [field.name for field in fields(cls)]
        for keyword in keywords:
            if keyword not in valid:
                raise UsageError(f'unknown option "{keyword}". Choose from: {", ".join(valid)}.')
        return cls(**keywords)

    def column(self, role: str) -> str | None:
        """The column that was named for one of `ROLES`."""
        name: str | None = getattr(self, f"{role}_column")
        return name


class ReadKeywords(TypedDict, total=False):
    """`ReadOptions` as a Python caller may write them."""

    layout: Literal["movielens", "adjacency"] | None
    columns: str | Sequence[str] | None
    consumer_column: str | None
    product_column: str | None
    weight_column: str | None
    time_column: str | None
    name_column: str | None
    order_column: str | None
    min_weight: float | None
    missing: str | int | Iterable[str | int]
    keep_id: str | int | Iterable[str | int]
    date_format: str | None
    decimal: Literal[".", ","] | None
    separator: str | None
    encoding: str | None
    sheet: str | None
    products_sheet: str | None
    products_id_column: str | None
    skip_bad_rows: bool
    missing_lines: Literal["keep", "drop"] | None
    on_overlap: Literal["add", "replace"] | None


def _checked(option: str, value: Any) -> Any:
    """The value in the one form that the option keeps it in."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    if option in ("missing", "keep_id"):
        return () if value is None else tuple(map(str, value if several else [value]))
    if value is None:
        return None

    def refuse(wanted: str) -> UsageError:
        return UsageError(f"{flag(option)} must be {wanted}, not {value!r}.")

    match option:
        case "skip_bad_rows":
            if not isinstance(value, bool):
                raise refuse("True or False")
        case "min_weight":
            if not isinstance(value, Real) or not math.isfinite(value):
                raise refuse("a finite number")
            return float(value)
        case "columns":
            names = [str(n).strip().lower() for n in (value if several else str(value).split(","))]
            roles = [name for name in names if name != NO_COLUMN]
            if len(set(roles)) < len(roles) or not {*ROLES[:2]} <= {*roles} <= {*ROLES}:
                raise refuse(f"consumer, product and any of {', '.join(ROLES[2:])} and _")
            return ",".join(names)
        case "separator":
            value = {"tab": "\t", "\\t": "\t"}.get(str(value), str(value))
            if value != "::" and (len(value) != 1 or value in '"\r\n' or not value.isascii()):
                raise refuse("one ASCII character, tab or ::")
        case "encoding":
            try:
                "".encode(value)
            except (LookupError, TypeError, ValueError):
                raise refuse("an encoding such as utf-8, cp1250 or shift-jis") from None
        case _ if option in _CHOICES:
            if value not in _CHOICES[option]:
                raise refuse(" or ".join(map(repr, _CHOICES[option])))
        case _:
            if not isinstance(value, str | int) or value == "":
                raise refuse("text")
            return str(value)
    return value
