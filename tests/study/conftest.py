import csv
import hashlib
import json
from collections import defaultdict
from datetime import UTC, datetime

import numpy as np
import pytest

import nptas
from nptas.cli import app


@pytest.fixture
def command(capsys):
    """Runs a command in this process, and gives its JSON."""

    def run(*arguments):
        capsys.readouterr()
        app([*map(str, arguments), "--json"], exit_on_error=False)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture(scope="session")
def write_log():
    def write(path, rows):
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("session", "item", "time"), *rows])
        return path

    return write


@pytest.fixture(scope="session")
def rows():
    return [click[:3] for click in nptas.simulate(1500, articles=120)]


@pytest.fixture(scope="session")
def log(tmp_path_factory, write_log, rows):
    return write_log(tmp_path_factory.mktemp("log") / "clicks.csv", rows)


@pytest.fixture(scope="session")
def adressa(tmp_path_factory):
    """A simulated log in Adressa's format: a file a day, an event a line, absent keys left out."""
    clicks, days = nptas.simulate(3000, articles=300, days=21), defaultdict(list)
    for click, dwell in zip(clicks, clicks.dwell_times(), strict=True):
        visit = {"userId": f"cx:{click.session}", "time": int(click.time)}
        article = {
            "id": hashlib.sha1(click.item.encode()).hexdigest(),
            "category1": f"{clicks.catalog[click.item].categories[0]}|{click.item[:-1]}",
            **({} if np.isnan(dwell) else {"activeTime": int(dwell)}),
        }
        days[f"{datetime.fromtimestamp(click.time, UTC):%Y%m%d}"] += [visit, visit | article]
    folder = tmp_path_factory.mktemp("three_month")
    for day, events in days.items():
        (folder / day).write_text("".join(json.dumps(event) + "\n" for event in events))
    return folder
