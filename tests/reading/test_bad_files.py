"""Missing, damaged and oversized input."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from graphrec.reading import limits, read
from tests.helpers import edges
from tests.reading.helpers import refusal, workbook

TEXT = b"user,item\nann,tea\n"
BOOK = workbook(Orders=[["user", "item"], ["ann", "tea"]])
PARQUET = pd.DataFrame({"user": ["ann"], "item": "tea"}).to_parquet()
SHEET = "xl/worksheets/sheet1.xml"


def edited_book(edits):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(BOOK)) as old, zipfile.ZipFile(packed, "w", 8) as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, content.replace(*edits[name]) if name in edits else content)
        if "xl/sharedStrings.xml" in edits.keys() - old.namelist():
            new.writestr(
                "xl/sharedStrings.xml",
                b"<sst><si><t>%b</t></si></sst>" % edits["xl/sharedStrings.xml"][1],
            )
    return packed.getvalue()


def added_rows(rows):
    return {SHEET: (b"</sheetData>", rows + b"</sheetData>")}


BAD = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \n\n", "empty"),
    "header only": (b"user,item", "no events"),
    "cut gzip": (gzip.compress(TEXT)[:-6], "damaged"),
    "cut workbook": (BOOK[:-40], "damaged"),
    "broken sheet": (edited_book({SHEET: (b"</sheetData>", b"<row><c")}), "damaged"),
    "empty workbook": (workbook(Orders=[]), "empty"),
    "old workbook": (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
    "cut parquet": (PARQUET[:-20] + b"PAR1", "damaged"),
    "overwritten parquet": (PARQUET[:4] + bytes(40) + PARQUET[44:], "cannot read"),
    "noise": (np.random.default_rng(0).bytes(2000), "--encoding"),
    "utf-16 without a mark": (TEXT.decode().encode("utf-16-le"), "--encoding"),
    "cut json": (b'[{"user": 1, "item": 2}', "JSON"),
    "deep json": (b'{"user":' * 100_000, "JSON"),
    "far cell": (edited_book(added_rows(b'<row><c r="XFD1048576"><v>1</v></c></row>')), "limit"),
    "far row": (
        edited_book(added_rows(b'<row r="1000000">%b</row>' % (b"<c><v>1</v></c>" * 999))),
        "limit",
    ),
    "one text in every cell": (
        edited_book(
            added_rows(b'<row><c t="s"><v>0</v></c></row>' * 1000)
            | {"xl/sharedStrings.xml": (b"user", b"x" * 10**6)}
        ),
        "unpacks",
    ),
    "too many columns": (b"a," * 20_000, "columns"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_is_named(save, kind):
    content, words = BAD[kind]
    message = refusal(path := save(content))
    assert str(path) in message
    assert words in message.replace(str(path), "")


def test_what_is_not_a_file(tmp_path):
    assert "No such file" in refusal(tmp_path / "gone.csv")
    assert str(tmp_path) in refusal(tmp_path)


def test_an_empty_file_of_records(save):
    assert "is empty" in refusal(save("", "none.jsonl"))


def test_a_name_is_never_a_pattern(save):
    save(b"user,item\nbob,cup\n", "orders1.csv")
    assert [*read(save(TEXT, "orders[1].csv")).consumers] == ["ann"]


def test_an_encoding_can_be_named(save):
    path = save("user,item\nann,чай\n", encoding="cp1251")
    assert edges(read(path, encoding="cp1251")) == {("ann", "чай"): 1}
    assert "--encoding" in refusal(path, encoding="utf_8")


def test_what_unpacks_without_end_is_refused(save):
    endless = gzip.compress(b"a,b\n" * 2**20) * 100
    assert "unpacks to more than 64 MiB" in refusal(save(endless * 10))
    padding = added_rows(b" " * limits.ALWAYS_UNPACKED_BYTES)
    assert "unpacks to more than" in refusal(save(edited_book(padding)))


def test_a_file_over_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(TEXT) - 1)
    assert "over the limit" in refusal(save(TEXT))


def test_long_notes_pass_but_not_endless_cells_or_ids(save):
    def with_row(item, note):
        return save(f'user,item,note\nann,tea,\nbob,{item},"{note}"\n')

    assert len(edges(read(with_row("cup", "word\n" * 200_000)))) == 2
    assert "line 3: a cell is over" in refusal(
        with_row("cup", "x" * (limits.MAX_FIELD_CHARACTERS + 1))
    )
    message = refusal(with_row("x" * (limits.MAX_ID_CHARACTERS + 1), ""))
    assert "over the limit" in message
    assert len(message) < 400


def test_messages_spell_out_control_characters(save):
    assert r'"\x1b[2J\nx"' in refusal(save('user,item,qty\na,b,"\x1b[2J\nx"'))
