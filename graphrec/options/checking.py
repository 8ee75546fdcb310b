"""Checking an option against its declared type, with pydantic."""

from collections.abc import Mapping
from functools import cache
from inspect import isfunction
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from pydantic import BeforeValidator, Field, NonNegativeInt, TypeAdapter, ValidationError

from graphrec.errors import UsageError
from graphrec.options.naming import option
from graphrec.options.values import texts


def _encodable_texts(values: object) -> tuple[str, ...]:
    if isinstance(values, Mapping):
        raise ValueError("expected one text or a list of them, not a mapping")
    found = texts(values)
    "".join(found).encode()  # Bytes of a command line that are not text fit in no table.
    return found


_Text = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda v: str(v) if type(v) is int else v)
]
_Texts = Annotated[tuple[str, ...], BeforeValidator(_encodable_texts)]
_ACCEPTED: dict[object, Any] = {
    str | None: _Text,
    tuple[str, ...]: _Texts,
    tuple[str, ...] | None: _Texts,
    Path | None: Annotated[Path, Field(strict=False)],
    int: NonNegativeInt,
}


def checked(name: str, value: Any, declared: Any) -> Any:
    """The value in its declared type. A function in an `Annotated` type parses it first."""
    if getattr(value, "shape", None) == ():  # A numpy scalar
        value = value.item()
    try:
        return _adapter(declared).validate_python(value)
    except ValidationError as error:
        fault = error.errors()[0]
        why = str(fault.get("ctx", {}).get("error", fault["msg"]))
        given = option(name, value if isinstance(value, str | int | float) else None)
        raise UsageError(f"{given:.100} is not valid: {why[0].lower()}{why[1:]}.") from None


@cache
def _adapter(declared: Any) -> TypeAdapter[Any]:
    plain, *extras = get_args(declared) if get_origin(declared) is Annotated else [declared]
    type_ = _ACCEPTED.get(plain, plain)
    for parse in filter(isfunction, extras):
        type_ = Annotated[type_, BeforeValidator(parse)]
    return TypeAdapter(type_, config={"strict": True, "allow_inf_nan": False})
