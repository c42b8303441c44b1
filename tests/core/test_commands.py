import csv
import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import nptas


def run(*arguments, python=()):
    command = [sys.executable, *python, "-m", "nptas", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def output(*arguments):
    done = run(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    with (folder / "clicks.csv").open("w", newline="") as file:
        rows = (click[:3] for click in nptas.simulate(400, articles=60))
        csv.writer(file).writerows([("session", "item", "time"), *rows])
    fitted = output(
        "fit", folder / "clicks.csv", "-o", folder / "model.nptas", "--set", "sample=none"
    )
    assert fitted["params"]["sample"] is None
    return folder


def test_help_does_not_import_numba():
    done = run("--help", python=["-X", "importtime"])
    assert "Recommend what follows" in done.stdout
    assert "numba" not in done.stderr


def test_recommend_agrees_with_python(folder):
    top = nptas.load(folder / "model.nptas").recommend(["a1", "a2"], 4, exclude=["a3"])
    arguments = "recommend", folder / "model.nptas", "a1", "a2", "-k", 4, "--exclude", "a3"
    assert output(*arguments) == {"items": top.items, "scores": top.scores}
    assert all(item in run(*arguments, "--explain").stdout for item in top.items[:1])


def test_recommend_for_each_session_of_a_log(folder):
    model, log, lists = folder / "model.nptas", folder / "clicks.csv", folder / "lists.parquet"
    assert output("recommend", model, "--sessions", log, "-o", lists, "-k", 3)["rows"] == 1200
    expected = nptas.load(model).recommend_batch(nptas.read_clicks(log), 3)
    assert pq.read_table(lists)["item"].to_pylist() == [item for top in expected for item in top]


def test_evaluate_sets_parameters_by_model(folder):
    models = "--model", "stan", "--model", "nptas-w2", "--model", "trending"
    settings = "--set", "stan.neighbors=7", "--set", "neighbors=9"
    result = output("evaluate", folder / "clicks.csv", *models, *settings)
    neighbors = {row["model"]: row["params"].get("neighbors") for row in result["results"]}
    assert neighbors == {"stan": 7, "nptas-w2": 9, "trending": None}
    assert all(row["hr@20"] >= row["ndcg@20"] >= row["mrr@20"] > 0 for row in result["results"])
    assert all(c["low"] <= c["difference"] <= c["high"] for c in result["comparisons"])


def test_demo_says_that_it_is_simulated():
    text = run("demo", "--sessions", 500).stdout
    assert all(word in text for word in ("simulated", "trending", "NDCG", "why"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recommend {0}/clicks.csv a1", "not an nptas model file"),
        ("fit {0}/clicks.csv -o {0}/clicks.csv", "one of the inputs"),
        ("fit {0}/clicks.csv -o {0}/missing/model.nptas", "no folder"),
        ("evaluate {0}/clicks.csv --model oracle", "choose from"),
        ("evaluate {0}/clicks.csv --set colour=red", "no parameter 'colour'"),
        ("evaluate {0}/clicks.csv --test-from 2030-01-01", "nothing to test on"),
    ],
)
def test_bad_input_gets_a_message(folder, arguments, message):
    done = run(*(word.format(folder) for word in arguments.split()))
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr
