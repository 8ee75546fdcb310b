"""One table, saved in every way that people and programs save it, is always the same table."""

import csv
import gzip
import io
import json
import zipfile
from dataclasses import asdict
from datetime import UTC, datetime, timedelta, timezone
from unicodedata import normalize

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphrec.options.reading import ReadOptions
from graphrec.reading import read, read_batch
from tests.helpers import edges
from tests.reading.helpers import times, workbook

HEADER = ["customer", "product", "quantity", "date"]
ROWS = [
    ["Zoë", "Café, crème", 2, datetime(2024, 3, 14, 9, 30)],
    ["Zoë", '12" pan', 1200, datetime(2024, 3, 15, 0, 0)],
    ["007", '12" pan', 1.5, datetime(2024, 4, 2, 12, 5)],
    ["007", "£5 cup", 3, datetime(2024, 4, 22, 23, 45)],
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def text(separator=",", *, header=HEADER, rows=ROWS, number=str, date=str, **dialect):
    lines = io.StringIO()
    writer = csv.writer(lines, delimiter=separator, **{"lineterminator": "\n", **dialect})
    writer.writerows([header, *([c, p, number(w), date(t)] for c, p, w, t in rows)])
    return lines.getvalue()


def dated(pattern):
    return text(date=lambda time: time.strftime(pattern))


def counted(unit, origin=datetime(1970, 1, 1), spell=int):
    return text(date=lambda time: spell((time - origin) / unit))


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("orders.csv", content)
    return packed.getvalue()


def each_line(change):
    return "".join(f"{change(line)}\n" for line in text().splitlines())


def european(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


RECORDS = [dict(zip(HEADER, [c, p, w, t.isoformat()], strict=True)) for c, p, w, t in ROWS]
INDIA = timezone(timedelta(hours=5, minutes=30))
FILES = {
    "plain": text(),
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text(" "),
    "double colons": text("\t").replace("\t", "::"),
    "tabs without quoting": "\n".join("\t".join(map(str, row)) for row in [HEADER, *ROWS]),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces round quotes": text(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "doubled cr": text(lineterminator="\r\r\n"),
    "no last line end": text().rstrip(),
    "ctrl-z": text() + "\x1a",
    "trailing separator": each_line(lambda line: line + ","),
    "trailing separator on rows": text().replace("\n", ",\n").replace("date,", "date"),
    "empty first column": each_line(lambda line: "," + line),
    "unused last column left off": text().replace("date", "date,note"),
    "rows of three lengths": "".join(
        line + end
        for line, end in zip(
            text().splitlines(), [",note\n", "\n", ",gift\n", ",gift,\n", ",gift\n"], strict=True
        )
    ),
    "aligned with spaces": text(" ").replace(' "2024', '   "2024'),
    "a note longer than a block": text()
    .replace("date", "date,note")
    .replace(":30:00", ":30:00," + "x" * 9_000_000),
    "separator hint": "sep=;\n" + text(";"),
    "titles": "Customer product report\nPrinted by,Ann\n\n,,,\n" + text(),
    "blank rows": text().replace("\n", "\n\n,,,\n  \n"),
    "total": text() + "Total,,1206.5,\n",
    "total with a count": text() + "Grand Total,4,1206.5,\n",
    "short total": text() + "TOTAL:,4\n",
    "total under the date": text() + "4,3,1206.5,Total\n",
    "padded footer": text().replace("date", "date,note") + "End of report,,,,,,\n",
    "ruled header": text().replace("date\n", "date\n--------,-------,--------,----\n"),
    "markdown": "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in [HEADER, [":--"] * 4, *ROWS]
    ),
    "zeros kept by a formula": text().replace("007", '="007"'),
    "joined in another case": text(rows=ROWS[:2])
    + text(header=[*map(str.upper, HEADER)], rows=ROWS[2:]),
    "footer": text() + "End of report\n",
    "joined files": text(rows=ROWS[:2]) + "\ufeff" + text(rows=ROWS[2:]),
    "rows reversed": text(rows=ROWS[::-1]),
    "other names": text(header=[" Client ID", "SKU", "Qty.", "ORDER_DATE "]),
    "german names": text(";", header=["Kunden-Nr.", "Artikelnummer", "Menge", "Bestelldatum"]),
    "decomposed accents": normalize("NFD", text()),
    "utf-8 with a mark": text().encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "big-endian utf-16": ("\ufeff" + text()).encode("utf-16-be"),
    "windows-1252": text().encode("cp1252"),
    "gzip": gzip.compress(text().encode("cp1252")),
    "zip": zipped(text()),
    "decimal comma": text(";", number=european),
    "quoted decimal comma": text(number=european),
    "thousands": text(number="{:,}".format),
    "thin space": text(";", number=lambda n: european(n).replace(".", "\u202f")),
    "exponent": text(number="{:E}".format),
    "iso with z": dated("%Y-%m-%dT%H:%M:%S.000Z"),
    "iso with utc": dated("%Y-%m-%d %H:%M:%S UTC"),
    "zone": text(date=lambda t: t.replace(tzinfo=UTC).astimezone(INDIA).isoformat()),
    "shopify zone": text(date=lambda t: f"{t - timedelta(hours=5)} -0500"),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first": dated("%m/%d/%Y %I:%M:%S %p"),
    "short year": dated("%d.%m.%y %H:%M"),
    "year first": dated("%Y/%m/%d %H:%M"),
    "month name": dated("%d-%b-%Y %H:%M"),
    "long words": dated("%A, %B %d, %Y at %I:%M %p"),
    "mail date": dated("%a, %d %b %Y %H:%M:%S +0000"),
    "digits only": dated("%Y%m%d%H%M%S"),
    "time apart": dated("%Y-%m-%d_%H:%M").replace("_", ",").replace("date", "date,time"),
    "epoch": counted(timedelta(seconds=1)),
    "epoch as float": counted(timedelta(seconds=1), spell=float),
    "epoch milliseconds": counted(timedelta(milliseconds=1)),
    "epoch microseconds": counted(timedelta(microseconds=1)),
    "serial": counted(timedelta(days=1), datetime(1899, 12, 30), "{:.6f}".format),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=1),
    "json with a cut emoji": json.dumps([record | {"note": "Thanks \ud83d"} for record in RECORDS]),
    "nested json": "\n".join(
        json.dumps(record | {"customer": {"id": record["customer"]}}) for record in RECORDS
    ),
    "pandas json": FRAME.assign(
        date=FRAME["date"].astype("datetime64[ms]").astype("int64")
    ).to_json(orient="records", lines=True),
    "parquet": FRAME.to_parquet(),
    "parquet with a list": FRAME.assign(tags=[["a"]] * 4).to_parquet(),
    "xlsx": workbook(Orders=[HEADER, *ROWS]),
    "xlsx with notes": workbook(
        Notes=[["Read me"]], Orders=[[], ["Sales"], HEADER, *ROWS, [], ["Total", None, 1206.5]]
    ),
    "xlsx of text": workbook(Orders=[HEADER, *([*map(str, row)] for row in ROWS)]),
    "xlsx merged": workbook(["A2:A3", "A4:A5"], Orders=[HEADER, *ROWS]),
}
FRAMES = {
    "pandas": FRAME,
    "objects": FRAME.astype(object),
    "text": FRAME.astype(str),
    "categories": FRAME.astype("category"),
    "unused categories": pd.concat([FRAME.astype(str), FRAME[:1].map(lambda _: "1,5")])
    .astype("category")
    .iloc[:4],
    "arrow": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "float32": FRAME.astype({"quantity": "float32"}),
    "indexed": FRAME.set_index(["customer", "product"]),
    "zoned": FRAME.assign(date=FRAME["date"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "polars": pl.from_pandas(FRAME),
    "lazy polars": pl.from_pandas(FRAME).lazy(),
    "polars categories": pl.from_pandas(FRAME).cast({"product": pl.Categorical}),
}


@pytest.mark.parametrize("way", [*FILES, *FRAMES])
def test_the_table_is_the_same(way, save):
    source = save(FILES[way]) if way in FILES else FRAMES[way]
    graph = read(source)
    assert edges(graph) == {(consumer, product): weight for consumer, product, weight, _ in ROWS}
    assert sorted(times(graph)) == [row[3].isoformat() for row in ROWS]

    batch = read_batch(source, ReadOptions())
    assert batch.fingerprint == read_batch(FRAME, ReadOptions()).fingerprint
    remembered = ReadOptions(**json.loads(json.dumps(asdict(batch.settled))))
    again = read_batch(source, remembered)
    assert (again.fingerprint, again.settled) == (batch.fingerprint, batch.settled)


@pytest.mark.parametrize(("column", "value"), list(zip(HEADER, ["x", "x", 9, pd.NaT], strict=True)))
def test_another_table_has_another_fingerprint(column, value):
    changed = FRAME.copy()
    changed.loc[0, column] = value
    assert (
        read_batch(changed, ReadOptions()).fingerprint
        != read_batch(FRAME, ReadOptions()).fingerprint
    )


ids = st.text('ab,;"|\t\n é=', min_size=1, max_size=5).filter(lambda id_: id_ == id_.strip())


@given(
    st.lists(st.tuples(ids, ids), min_size=1, max_size=8), st.sampled_from(",;\t|"), st.booleans()
)
def test_any_id_survives_quoting(tmp_path_factory, pairs, separator, untidy):
    lines = io.StringIO()
    csv.writer(lines, delimiter=separator).writerows([("user", "item"), *pairs])
    path = tmp_path_factory.getbasetemp() / "any-id.csv"
    path.write_bytes((lines.getvalue() + "End of report" * untidy).encode())
    assert edges(read(path)) == {pair: pairs.count(pair) for pair in pairs}
