"""Repairing quotes that break the rules of CSV.

A parser would take a stray quote for the start of a cell that runs on over the next lines.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc

BROKEN_QUOTE = "a quote is not closed, or not doubled inside a cell"


def mend_quotes(data: bytes, separator: str) -> tuple[bytes, list[int]]:
    """Return regular CSV with the same line numbers, and the lines that were emptied as broken."""
    if _is_regular(data, separator):
        return data, []
    mark = re.escape(separator).encode()
    quoted = rb' *("(?>[^"]+|"")*") *?(?![^%b\r\n])' % mark
    cell = rb'(?>%b|(?! *")[^%b\r\n]*)' % (quoted, mark)
    cells = rb"(?:%b%b)*" % (cell, mark)
    record = rb'(?:[^"\r\n]*+|%b%b|(?P<stray>%b[^\r\n]*))(?:\r\n?|\n|\Z)' % (cells, cell, cells)
    padded = re.compile(rb"(?<![^%b])%b" % (mark, quoted))
    mended, broken, number = bytearray(), [], 1
    for match in re.finditer(record, data):
        text, lines = match[0], match[0].splitlines()
        if match["stray"]:
            literal = [_quote_cells(line, separator) for line in lines]
            broken += [at for at, line in enumerate(literal, number) if line is None]
            text = b"".join((line or b"") + b"\r\n" for line in literal)
        elif separator != " " and (b' "' in text or b'" ' in text):
            text = padded.sub(rb"\1", text)
        mended += text
        number += len(lines)
    return bytes(mended), broken


def _is_regular(data: bytes, separator: str) -> bool:
    if (last := data.rfind(b'"')) < 0:
        return True
    # Arrow's regular expressions are several times as fast as Python's, which counts on every file.
    end = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^ "{end}][^{end}]*)?)'
    offsets = pa.array([0, min(last + 2, len(data))], pa.int64()).buffers()[1]
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])
    return bool(pc.match_substring_regex(whole, rf"^{cell}(?:[{end}]{cell})*$")[0].as_py())


def _quote_cells(line: bytes, separator: str) -> bytes | None:
    """The line with its quotes as plain text, or None if one of them may hide a separator."""
    cells = line.split(separator.encode())
    # Files with other separators are often written with no quoting at all.
    if separator in ",; " and any(cell.count(b'"') % 2 for cell in cells):
        return None
    return separator.encode().join(b'"%b"' % cell.replace(b'"', b'""') for cell in cells)
