"""From a path to bytes."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from graphrec.errors import DataError
from graphrec.reading import limits

STANDARD_INPUT = "-"

_GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"


def label_of(path: Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def read_bytes(path: Path) -> bytes:
    """The content of a file or of standard input, with any gzip taken off."""
    label = label_of(path)
    try:
        if str(path) == STANDARD_INPUT:
            data = _read_all(sys.stdin.buffer, partial(_check_size, label))
        else:
            _check_size(label, path.stat().st_size)
            with path.open("rb") as file:  # A pipe's size shows only as it is read.
                data = (
                    file.read() if path.is_file() else _read_all(file, partial(_check_size, label))
                )
        if not data.startswith(_GZIP):
            return data
        packed = io.BytesIO(data)
        with gzip.open(packed) as stream:
            # Checking against the bytes read so far stops a gzip bomb early, however long it is.
            return _read_all(stream, lambda size: limits.check_unpacked(label, packed.tell(), size))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{label} is a damaged or incomplete gzip file.") from error
    except OSError as error:
        raise DataError(f"cannot read {label}: {error.strerror or error}.") from error


def _read_all(stream: IO[bytes] | gzip.GzipFile, check_size: Callable[[int], None]) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**22):
        content.write(block)
        check_size(content.tell())
    return content.getvalue()


def _check_size(label: str, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        limit = f"{limits.MAX_FILE_BYTES // 2**30} GiB"
        raise DataError(f"{label} is over the limit of {limit}. Split it into several files.")


def unzip(label: str, data: bytes) -> dict[str, bytes]:
    """The files of a zip archive, by name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not member.filename.startswith("__MACOSX/")
            ]
            limits.check_unpacked(label, len(data), sum(member.file_size for member in members))
            # Asking for the declared size bounds the work even if the declaration is false.
            return {m.filename: archive.open(m).read(m.file_size + 1) for m in members}
    except (zipfile.BadZipFile, EOFError, zlib.error, RuntimeError, OSError) as error:
        raise DataError(f"{label} is a damaged or locked workbook or zip file.") from error
