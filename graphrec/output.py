"""Writing results so that a failure loses nothing and users' text stays text."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphrec.errors import GraphrecError

# Control characters, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey instead of show."""
    return _UNPRINTABLE.sub(lambda match: repr(match[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def quoted(text: str, limit: int = 60) -> str:
    """A user's text, made fit for a one-line message."""
    return f'"{printable(text if len(text) <= limit else text[:limit] + "...")}"'


def listed(texts: Sequence[str], limit: int = 30) -> str:
    return ", ".join(map(quoted, texts[:limit])) + (", ..." if len(texts) > limit else "")


@contextmanager
def replacing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well.

    A new `private` file is for its owner alone. A file that is replaced keeps its mode.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".graphrec-{secrets.token_hex(4)}{target.suffix}")
    try:
        if target.exists() and not target.is_file():
            raise GraphrecError(f"cannot write {path}: it is not a regular file.")
        draft.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise GraphrecError(f"cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()
