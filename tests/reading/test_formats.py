import gzip
import io
import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nptas.clicks.reader import read_clicks
from nptas.errors import LogError

CLEAN = "session,item,time\ns1,007,1700000000\ns1,café,1700000060\ns2,NA,1700000065\n"
ROWS = [("s1", "007", 1700000000), ("s1", "café", 1700000060), ("s2", "NA", 1700000065)]
COLUMNS = dict(zip(("session", "item", "time"), map(list, zip(*ROWS, strict=True)), strict=True))
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SPELLINGS = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in ("\t", ";", "|", " ", ", ")},
    "byte-order mark": "\ufeff" + CLEAN,
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n")},
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Clicks, by item\nExported 2024-03-04,,\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded upper-case header": CLEAN.replace("session,item,time", " SESSION , Item ID,TIME "),
    "padded cells": CLEAN.replace(",", " , "),
    "all quoted": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"',
    "trailing separators": CLEAN.replace("0\n", "0,\n"),
    "short rows": CLEAN.replace("time", "time,remark"),
    "repeated header": CLEAN.replace("s2", "session,item,time\ns2"),
    "line break in a value": CLEAN.replace("time", "time,x").replace("0\n", '0,"a\nb"\n'),
    "backslash before a quote": CLEAN.replace("time", "time,x").replace("0\n", '0,"a \\"b\\" c"\n'),
    "bare quote in TSV": CLEAN.replace(",", "\t")
    .replace("time", "time\tx")
    .replace("0\n", '0\t"a\n'),
    "NUL in a value": CLEAN.replace("time", "time,x").replace("60\n", "60,a\0b\n"),
    "text after a quote": CLEAN.replace("time", "time,x").replace("0\n", '0,"a" b\n'),
    "ids guarded for a spreadsheet": CLEAN.replace("007", '="007"'),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip, ragged": gzip.compress(CLEAN.replace("time", "time,remark").encode()),
    "JSON Lines": JSON_LINES,
    "JSON Lines, marked": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "JSON Lines, comments": f"```json\n# Clicks\n{JSON_LINES}```\n",
    "JSON Lines, gzip": gzip.compress(JSON_LINES.encode()),
    "JSON Lines, utf-16": JSON_LINES.encode("utf-16"),
    "JSON array": json.dumps(RECORDS, indent=2),
    "Parquet": pd.DataFrame(COLUMNS).to_parquet(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_file_reads_the_same(write, rows, spelling):
    assert rows(write(SPELLINGS[spelling], "it's [a] log")) == ROWS


@pytest.mark.parametrize(
    "make",
    [
        dict,
        lambda columns: {name: np.array(values) for name, values in columns.items()},
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns, dtype=object),
        lambda columns: pd.DataFrame(columns).astype("category"),
        lambda columns: pd.DataFrame(columns).set_index("time"),
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).assign(month=pd.Period("2024-03")),
        lambda columns: pl.DataFrame(columns).cast({"time": pl.Int128}),
        pl.LazyFrame,
        lambda columns: pl.DataFrame(columns).cast({"item": pl.Categorical}),
        pa.table,
        lambda columns: pa.table(columns).to_reader(),
    ],
)
def test_tables_in_memory(rows, make):
    assert rows(make(COLUMNS)) == ROWS


def test_a_data_frame_is_left_as_it_was():
    frame = pd.DataFrame(COLUMNS, dtype=object)
    read_clicks(frame)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(COLUMNS, dtype=object))


def test_a_workbook_with_a_cover_sheet_a_title_and_typed_cells(write, rows):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Clicks")
    for row in ["Clicks"], [], list(COLUMNS), [9, 123, 1699999999.5]:
        sheet.append(row)
    for session, item, time in ROWS:
        sheet.append([session, item, datetime.fromtimestamp(time, UTC).replace(tzinfo=None)])
    book.save(content := io.BytesIO())
    assert rows(write(content.getvalue(), "log.xlsx")) == [("9", "123", 1699999999.5), *ROWS]


def test_a_folder_or_glob_of_unlike_and_empty_files(write, rows, tmp_path):
    write("session,item,time\ns1,007,1700000000\n", "logs/1.csv")
    write("", "logs/2.csv")
    write("session,item,time\n", "logs/3.csv")
    write("time;item;session\n1700000060;café;s1\n", "logs/4.csv")
    write(gzip.compress(json.dumps(RECORDS[2]).encode()), "logs/day=2/5.json.gz")
    assert rows(str(tmp_path / "logs/*.csv")) == ROWS[:2]
    for other in "README.md", "_SUCCESS", ".DS_Store":
        write("not a log", f"logs/{other}")
    catalog = write("item,title\n007,Bond\n", "logs/items.csv")
    assert rows(tmp_path / "logs", catalog=catalog) == ROWS


@pytest.mark.parametrize(
    ("header", "message"),
    [("session,item,time,dwell_ms", "one unit"), ("user,item,time,dwell", "--session or --user")],
)
def test_files_whose_columns_mean_different_things(write, tmp_path, header, message):
    write("session,item,time,dwell\ns,a,1,3\n", "1.csv")
    write(f"{header}\ns,b,2,3000\n", "2.csv")
    with pytest.raises(LogError, match=message):
        read_clicks(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(rows, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert rows(pipe) == ROWS


def test_a_named_encoding(write, rows):
    path = write("session,item,time\n1,новости,5\n".encode("cp1251"))
    assert rows(path, encoding="cp1251") == [("1", "новости", 5)]


def test_cp1252_whose_first_accent_comes_late(write, rows):
    text = "session,item,time\n" + "s,a,1\n" * 20_000 + "s,é,2\n"
    assert rows(write(text.encode("cp1252")))[-1] == ("s", "é", 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("item", ["ÅÄÖ", "Ã1", "éé€"])
def test_a_long_file_of_ids_that_are_no_language(write, encoding, item):
    text = "session,item,time\n" + f"s,{item},1\n" * 9_000
    assert read_clicks(write(text.encode(encoding))).item_ids == [item]


@pytest.mark.parametrize("content", ["", "\n\n", "session,item,time\n", "[]", gzip.compress(b"")])
def test_an_empty_log_says_so(write, content):
    with pytest.raises(LogError, match=r"log\.csv: the log is empty"):
        read_clicks(write(content))


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame])
def test_an_empty_table_says_so(make):
    with pytest.raises(LogError, match="is empty"):
        read_clicks(make({name: [] for name in COLUMNS}))


@pytest.mark.parametrize(
    "content",
    [
        bytes(range(256)) * 9,
        b"PK\x03\x04 no workbook",
        SPELLINGS["Parquet"][:-20],
        gzip.compress(CLEAN.encode())[:-12],
        gzip.compress((CLEAN + "".join(f"s,{n},{n}\n" for n in range(30_000))).encode())[:-2000],
    ],
    ids=["binary", "zip", "cut Parquet", "cut gzip", "long cut gzip"],
)
def test_a_damaged_file_is_named(write, content):
    with pytest.raises(LogError, match=r"log\.csv"):
        read_clicks(write(content))


@pytest.mark.parametrize("source", ["no/such/file.csv", 7, {"session": [1], "item": []}])
def test_what_is_no_source(source):
    with pytest.raises(LogError):
        read_clicks(source)


def test_importing_the_reader_is_cheap():
    code = "import sys, nptas.cli.log_options; print({'duckdb', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
