import csv
import json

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
