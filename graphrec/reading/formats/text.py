"""From the bytes of a text file to UTF-8."""

import codecs
import re

from graphrec.errors import DataError
from graphrec.options import option

UTF_8 = "utf-8"

_GUESSED = {"utf_16": "utf-16", "cp1252": "windows-1252"}
# Western words have an accent or two. Other scripts give runs of such bytes, or of pairs of them.
_UNUSUAL_WORD = re.compile(rb"(?:[\x81-\x9f][\x40-\xfc]){3,}|[\xa1-\xff]{4,}")
_SAMPLE_BYTES = 2**16


def to_utf8(label: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 without a byte order mark, and the encoding that it had."""
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        encoding = encoding or _guess(label, data, error.start)
    else:
        # One option serves several files, and a single-byte encoding would garble any in UTF-8.
        if not encoding or (not data.isascii() and _is_single_byte(encoding)):
            return data.removeprefix(codecs.BOM_UTF8), UTF_8
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    except UnicodeError as error:
        message = f"{label} is not {encoding} text. Pass its {option('encoding')}."
        raise DataError(message) from error


def _is_single_byte(encoding: str) -> bool:
    return len(bytes(range(128, 256)).decode(encoding, "replace")) == 128


def _guess(label: str, data: bytes, position: int) -> str:
    """The encoding of text that stops being UTF-8 at `position`."""
    from charset_normalizer import from_bytes

    sample = data[:_SAMPLE_BYTES]
    if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        _refuse_damaged_utf8(label, data, position)
        # The library expects prose. Rows of ids would hide foreign words from it, and a column of
        # prices in pounds would look garbled, so it gets only the words that are in doubt.
        window = data[position : position + 16 * _SAMPLE_BYTES]
        sample = b" ".join(_UNUSUAL_WORD.findall(window))
        if 4 * _count_non_ascii(sample) < _count_non_ascii(window):
            return _GUESSED["cp1252"]
    best = from_bytes(sample, cp_isolation=[*_GUESSED], preemptive_behaviour=False).best()
    if best is None:
        raise DataError(
            f"{label} is not UTF-8, UTF-16 or Western European text. Pass its "
            f"{option('encoding')}, such as cp1250, cp1251, gbk or shift-jis."
        )
    return _GUESSED[best.encoding]


def _count_non_ascii(data: bytes) -> int:
    return len(data) - len(data.decode("ascii", "ignore"))


def _refuse_damaged_utf8(label: str, data: bytes, position: int) -> None:
    """Other encodings hardly ever form a valid UTF-8 character by chance."""
    text = data.decode(errors="replace")
    invalid = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) >= 2 * invalid:
        line = data.count(b"\n", 0, position) + 1
        raise DataError(
            f"{label}, line {line}: the file is UTF-8, but this line is not. Fix the line, or pass "
            f"{option('encoding')} if the whole file has another encoding."
        )
