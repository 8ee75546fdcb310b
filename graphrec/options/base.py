"""What the groups of options have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from graphrec.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each value that is given is checked against its field's type. None stands for the default."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not field.default:
                # Imported here, so that listing the defaults in --help does not wait for pydantic.
                from graphrec.options.checking import checked

                value = field.default if value is None else checked(field.name, value, field.type)
                object.__setattr__(self, field.name, value)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as keyword arguments."""
        return {
            name: value
            for name, field in self.__dataclass_fields__.items()
            if (value := getattr(self, name)) != field.default
        }

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options from a caller's keywords, or from their own JSON form."""
        if unknown := keywords.keys() - cls.__dataclass_fields__.keys():
            valid = ", ".join(cls.__dataclass_fields__)
            raise UsageError(f'unknown option "{min(unknown)}". Choose from: {valid}.')
        return cls(**keywords)
