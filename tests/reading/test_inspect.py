import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from nptas.cli import app
from nptas.clicks.reader import read_clicks
from nptas.clicks.summary import summarize

LOG = "session,item,time\ns,a,1700000000\ns,a,1700000040\nt,b,1700000050\nt,,1700000060\n"

# Made-up rows in each published layout: two clicks of one session, a minute apart.
LAYOUTS = {
    "yoochoose-clicks.dat": "1,2020-01-01T00:00:00.000Z,21,0\n1,2020-01-01T00:01:00.000Z,22,S\n",
    "train-item-views.csv": "sessionId;userId;itemId;timeframe;eventdate\n"
    "1;NA;22;60000;2020-01-01\n1;NA;21;0;2020-01-01\n",
    "events.csv": "timestamp,visitorid,event,itemid,transactionid\n1577836800000,1,view,21,\n"
    "1577836860000,1,view,22,\n1577836870000,1,transaction,22,9\n",
    "train.jsonl": '{"session":1,"events":[{"aid":21,"ts":1577836800000,"type":"clicks"},'
    '{"aid":22,"ts":1577836860000,"type":"clicks"},{"aid":22,"ts":1577836870000,"type":"carts"}]}\n',
    "shop.inter": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    "1\t21\t4\t1577836800\n1\t22\t5\t1577836860\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_docs_line_for_each_published_layout(name, write, tmp_path, monkeypatch, capsys):
    docs = (Path(__file__).parents[2] / "docs" / "logs.md").read_text(encoding="utf-8")
    (command,) = re.findall(rf"`nptas (inspect {re.escape(name)}[^`]*)`", docs)
    write(LAYOUTS[name], name)
    monkeypatch.chdir(tmp_path)
    app([*shlex.split(command), "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["clicks"], found["sessions"], found["items"]) == (2, 1, 2)
    assert (found["first"], found["last"]) == ("2020-01-01T00:00:00Z", "2020-01-01T00:01:00Z")


def test_json_goes_to_stdout_and_notes_to_stderr(write, capsys):
    catalog = write("nr,rubrik\na,news\nz,sport\n", "items.csv")
    columns = ["--catalog-item", "nr", "--catalog-category", "rubrik"]
    app(["inspect", str(write(LOG)), "--json", "--catalog", str(catalog), *columns])
    printed = capsys.readouterr()
    found = json.loads(printed.out)
    assert found["dropped"] == {"without an item": 1}
    assert found["session_length"]["max"] == 2
    assert (found["dwell_known_share"], found["dwell_median"]) == (1 / 3, 40)
    assert found["repeat_share"] == 1 / 3
    assert (found["catalog_items"], found["items_in_catalog"]) == (2, 1)
    assert printed.err.splitlines() == found["notes"]
    assert "Catalogue columns: item = nr, category = rubrik." in found["notes"]


def test_the_readable_report(write, capsys):
    app(["inspect", str(write(LOG))])
    report = capsys.readouterr().out
    for part in "2023-11-14T22:13:20Z to", "known for 33%", "1 without an item", "Nothing odd":
        assert part in report


def oddities(session, time):
    clicks = read_clicks({"session": session, "item": np.arange(len(time)), "time": time})
    return " ".join(summarize(clicks).oddities)


def test_oddities():
    session = np.arange(600) // 3
    time = 1.7e9 + np.cumsum(np.random.default_rng(0).uniform(1, 300, 600))
    assert oddities(session, time) == ""
    assert "100% of the gaps between clicks are exactly 30 s" in oddities(
        session, 1.7e9 + 30 * np.arange(600)
    )
    assert "before the rest of the log: 1." in oddities(session, [0, *time[1:]])
    assert "after the rest of the log: 1." in oddities(session, [*time[1:], 1.8e9])
    assert "'bot', has 600" in oddities(["bot"] * 600, time)
    assert "Every session has one click" in oddities(range(600), time)
    assert "before 1990" in oddities(session, time - 1.7e9)
