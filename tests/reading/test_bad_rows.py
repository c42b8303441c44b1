import pytest

from nptas.clicks.reader import read_clicks
from nptas.errors import LogError

GOOD = 'Title\nsession,item,time,x\ns,a,1,"two\nlines"\n\n'
JSON = '{"session": "s", "item": "a", "time": 1}\n\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "s,b,yesterday,\n", "row 6: the time 'yesterday'"),
        (GOOD + "s,b,1.70956E+12,\n", r"row 6: the time '1.70956E\+12'"),
        (GOOD + "s,b,1e300,\n", "row 6: the time '1e300'"),
        (GOOD + "s,b,2024-02-30 10:00,\n", "row 6: the time '2024-02-30 10:00'"),
        (GOOD + "s,b\n", "row 6: the time is missing"),
        (GOOD + ",b,2,\n", "row 6: the session is missing"),
        (GOOD + "s,b,2,3,4\n", "row 6: 's,b,2,3,4' has 5 values for 4 columns"),
        (JSON + '{"session": "s", "ite', "row 3: .*ite' is not a JSON object"),
        (JSON + '{"session": "s", "item": "b", "time": "x"}', "row 3: the time 'x'"),
    ],
)
def test_a_bad_row_stops_the_read_unless_it_may_be_skipped(write, text, message):
    path = write(text)
    with pytest.raises(LogError, match=rf"log\.csv, {message}.*--skip-bad-rows"):
        read_clicks(path)
    clicks = read_clicks(path, skip_bad_rows=True)
    assert clicks.item_ids == ["a"]
    assert list(clicks.dropped.values()) == [1]


def test_a_byte_that_is_not_of_the_named_encoding(write):
    path = write("session,item,time\ns,é,1\n".encode() + b"s,\xff,2\n")
    with pytest.raises(LogError, match=r"row 3: .* is not utf-8 text"):
        read_clicks(path, encoding="utf-8")
    assert read_clicks(path, encoding="utf-8", skip_bad_rows=True).item_ids == ["é"]


def test_the_right_file_of_a_folder_is_named(write, tmp_path):
    for name, time in ("a", 1), ("b", "x"), ("c", 3):
        write(f"session,item,time\ns,a,0\ns,b,{time}\n", f"{name}.csv")
    with pytest.raises(LogError, match=r"b\.csv, row 3"):
        read_clicks(tmp_path)


def test_an_open_quote_never_swallows_the_rows_after_it(write):
    path = write('session,item,time\ns,a,1\ns,"b,2\ns,c,3\n')
    with pytest.raises(LogError, match="row 3: a quotation mark"):
        read_clicks(path, skip_bad_rows=True)


def test_rows_without_an_item_are_counted_and_not_read(write):
    clicks = read_clicks(write("session,item,time\ns,a,1\ns,,never\n,,\nTotal, ,\n"))
    assert len(clicks) == 1
    assert clicks.notes[-1] == "Dropped 2 rows without an item."


def test_json_lines_whose_keys_change(write):
    clicks = read_clicks(write(JSON + '{"Session": "s", "Item": "b", "Time": 2}\n{"other": 1}'))
    assert clicks.item_ids == ["a", "b"]
    assert clicks.dropped == {"without an item": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("session,item,time\ns,a,24-03-14 10:00\ns,b,24-03-14 10:01\n", "year may come first"),
        ("session,item,time\ns,a,45365.5\ns,b,0\n", "count of days"),
        ("session,item,time,created_at\ns,a,120.5,2024-03-14\n", "may hold durations"),
        ("session_id,item,time\n1710430200000,a,1\n-1,b,2\n", "row 3: the session"),
    ],
)
def test_what_could_be_misread_stops_the_run(write, text, cause):
    with pytest.raises(LogError, match=cause):
        read_clicks(write(text))


def test_a_short_row_is_noted(write):
    clicks = read_clicks(write("session,time,item,section\ns,1,a,news\ns,2,sport\n"))
    assert any("row 3, has 3 of 4" in note for note in clicks.notes)
