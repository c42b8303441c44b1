"""`recommend --sessions`, on logs cut into many shards."""

import csv

import pyarrow.parquet as pq
import pytest

import nptas
from nptas.clicks.options import ReadOptions
from nptas.clicks.reading import shards


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 700)


@pytest.fixture(scope="module")
def model(log, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.nptas"
    nptas.NPTAS(fill=False).fit(log).save(path)
    return path


def by_session(*logs):
    return sorted((click for clicks in logs for click in clicks), key=lambda click: click.session)


def test_the_lists_are_those_of_the_whole_log(command, model, log, tmp_path):
    clicks = nptas.read_clicks(log)
    lists = zip(clicks.session_ids, nptas.load(model).recommend_batch(clicks, 3), strict=True)
    expected = sorted(
        (session, rank, *pair)
        for session, top in lists
        for rank, pair in enumerate(zip(top.items, top.scores, strict=True), 1)
    )
    for name in "lists.parquet", "lists.csv":
        done = command("recommend", model, "--sessions", log, "-k", 3, "-o", tmp_path / name)
        assert (done["sessions"], done["rows"]) == (1500, len(expected))
    rows = pq.read_table(tmp_path / "lists.parquet").to_pylist()
    assert sorted(tuple(row.values()) for row in rows) == expected
    with (tmp_path / "lists.csv").open() as file:
        assert list(csv.DictReader(file)) == [{k: str(v) for k, v in r.items()} for r in rows]


def test_shards_add_up_to_a_log_of_visitors_in_many_files(adressa):
    notes = []
    parts = list(shards.read_shards(adressa, ReadOptions(preset="adressa"), notes.append))
    whole = nptas.read_clicks(adressa, preset="adressa")
    assert len(parts) > 10
    assert repr(by_session(*parts)) == repr(by_session(whole))  # as text, since NaN is not NaN
    assert notes == list(whole.notes)


def test_two_spellings_of_an_id_meet_in_one_shard(write_log, tmp_path):
    write_log(tmp_path / "a.csv", [(number, "a", 1e9) for number in range(1000)])
    write_log(tmp_path / "b.csv", [(f" {number}.0", "b", 1e9) for number in range(1000)])
    parts = list(shards.read_shards(tmp_path, ReadOptions(), print))
    assert len(parts) > 1
    assert by_session(*parts) == by_session(nptas.read_clicks(tmp_path))
    assert sum(len(part.session_ids) for part in parts) == 1000


def test_a_bad_row_is_named_and_the_output_left_alone(command, model, rows, write_log, tmp_path):
    logs, output = tmp_path / "logs", tmp_path / "lists.csv"
    logs.mkdir()
    write_log(logs / "1.csv", rows[:2000])
    write_log(logs / "2.csv", [*rows[2000:3000], ("s", "a1", "soon"), *rows[3000:]])
    output.write_text("earlier lists")
    with pytest.raises(nptas.LogError, match=r"2\.csv, row 1002: the time 'soon'"):
        command("recommend", model, "--sessions", logs, "-o", output)
    assert output.read_text() == "earlier lists"


def test_no_clicks_and_no_lists(command, model, write_log, tmp_path):
    batch = "recommend", model, "-o", tmp_path / "lists.parquet", "--sessions"
    with pytest.raises(nptas.LogError, match="empty"):
        command(*batch, write_log(tmp_path / "none.csv", []))
    assert command(*batch, write_log(tmp_path / "new.csv", [("s", "unknown", 1e9)]))["rows"] == 0
