import math
import tomllib

import numpy as np
import pytest

import nptas
from nptas.cli.model_options import build_model, build_models
from nptas.evaluation.split import last_tenth
from nptas.models import paramfile, registry
from nptas.study.jobs import Logs
from nptas.study.periods import Period
from nptas.study.spaces import space_of
from nptas.study.tuning import Search


@pytest.fixture
def tune(command, log, tmp_path):
    def run(*arguments, log=log, output="params.toml"):
        return command("tune", log, "--model", "stan", "-o", tmp_path / output, *arguments)

    return run


def test_the_first_trial_is_the_defaults_as_evaluate_scores_them(tune, log):
    found = tune("--trials", 6)
    known = nptas.read_clicks(log).before(nptas.clicks.times.parse_time(found["validate_until"]))
    usual = nptas.evaluate(nptas.STAN(), known, test_from=found["validate_from"])["stan"]
    assert found["default_score"] == usual["ndcg@20"]
    assert found["trials"][0]["params"].items() <= usual["params"].items()
    assert found["score"] == max(trial["score"] for trial in found["trials"])


def test_the_period_that_evaluate_tests_on_changes_nothing(tune, log, rows, write_log, tmp_path):
    test_from = last_tenth(nptas.read_clicks(log), math.inf)
    spoiled = [(s, "other" if time >= test_from else item, time) for s, item, time in rows]
    other = tune("--trials", 5, log=write_log(tmp_path / "spoiled.csv", spoiled), output="b.toml")
    assert other["trials"] == tune("--trials", 5)["trials"]


def test_a_search_resumes_as_if_it_had_never_stopped(tune, monkeypatch):
    whole = tune("--trials", 15, output="whole.toml")
    tune("--trials", 11)
    ran, run = [], Logs.run
    monkeypatch.setattr(Logs, "run", lambda logs, job: ran.append(job) or run(logs, job))
    assert tune("--trials", 15)["trials"] == whole["trials"]
    assert len(ran) == 4


def test_kept_trials_are_not_taken_for_another_set_up(tune):
    live, static = tune("--trials", 2), tune("--trials", 2, "--protocol", "static")
    assert static["default_score"] < live["default_score"]


def test_a_timeout_ends_the_search_but_keeps_earlier_trials(tune):
    assert len(tune("--timeout", 0)["trials"]) == 1
    tune("--trials", 5)
    assert len(tune("--timeout", 0, "--parallel", 2)["trials"]) == 7


def test_the_file_feeds_fit_and_evaluate(tune, command, log, tmp_path):
    found = tune("--trials", 4, "--set", "sample=none", "--set", "distance_scale=inf")
    file = tmp_path / "params.toml"
    assert tomllib.loads(file.read_text())["stan"]["distance_scale"] == math.inf
    assert all("sample" not in trial["params"] for trial in found["trials"])
    fitted = command("fit", log, "--params", file, "-o", tmp_path / "model")
    assert fitted["model"] == "stan"
    assert found["params"].items() <= fitted["params"].items()
    both = "--model", "stan", "--model", "nptas"
    stan, other = command("evaluate", log, "--params", file, *both, "--set", "neighbors=7")[
        "results"
    ]
    assert (stan["params"]["sample"], stan["params"]["neighbors"]) == (None, 7)
    assert other["params"]["sample"] is not None


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("neighbors = 5", "under their model's name"),
        ("[stan", "not a TOML file"),
        ("format = 2\n[stan]", "newer release"),
        ("[sknn]", "is for sknn, not stan"),
        ("[stan]\nneighbours = 5", "no parameter 'neighbours'"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, problem):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(nptas.NptasError, match=problem):
        build_models(["stan"], None, [tmp_path / "p.toml"])


def test_a_file_written_by_hand(tmp_path):
    file = tmp_path / "p.toml"
    file.write_text('\ufeff[STAN]\r\nRecency-Scale = "2h"\r\n[sknn]\r\n', encoding="utf-8")
    assert paramfile.read(file) == {"stan": {"recency_scale": "2h"}, "sknn": {}}
    assert build_model("stan", None, [file]).params.recency_scale == 7200
    with pytest.raises(nptas.NptasError, match="several models"):
        build_model(None, None, [file])


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (("--metric", "ild@20"), "a metric is"),
        (("--test-from", "2001-01-01"), "nothing to tune on"),
        (("--validate-from", "2031-01-01"), "must begin before the test"),
    ],
)
def test_bad_options(tune, arguments, problem):
    with pytest.raises(nptas.NptasError, match=problem):
        tune(*arguments)


@pytest.mark.parametrize("name", registry.NAMES)
def test_every_model_accepts_both_ends_of_its_space(name):
    space = space_of(name, {})
    assert space
    for end, choice in ("low", 0), ("high", -1):
        params = {
            key: getattr(span, end) if hasattr(span, end) else span.choices[choice]
            for key, span in space.items()
        }
        assert params.items() <= registry.create(name, **params).given.as_dict().items()


def test_a_failed_trial_does_not_end_the_search():
    search = Search(Period(0, 1, 2), "trending", {})
    search.ask()
    search.tell({"ndcg@20": 0.0, "cases": 1, "params": {"trending_scale": 900.0}})
    search.ask()
    search.tell({"error": "training diverged"})
    assert [trial.score for trial in search.trials] == [0.0, None]
    assert search.best_params == {"trending_scale": 900.0}


def test_validation_is_thinned_evenly_and_a_test_never():
    clicks = nptas.simulate(1500)
    start, day = clicks.time[0], 86_400
    test = Period(start, start + 5 * day, start + 7 * day, "live")
    validation = test.validation(start + 3 * day, cases=50).split(clicks)
    assert len(validation.replay) == 50 < len(test.split(clicks).replay)
    assert np.ptp(validation.replay.cutoffs) > 1.5 * day
    assert validation.replay.log.time.max() < test.test_from
