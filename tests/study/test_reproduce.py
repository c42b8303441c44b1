import csv
import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import nptas
from nptas.cli import app
from nptas.evaluation.split import DAY
from nptas.study import design
from nptas.study.jobs import Logs

OPTIONS = "--quick", "--trials", "2", "--seeds", "2"


@pytest.fixture(scope="module", autouse=True)
def _smaller_than_quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(design, "QUICK", replace(design.QUICK, epochs=1, simulated_sessions=600))
        yield


@pytest.fixture(scope="module")
def study(adressa, tmp_path_factory):
    pytest.importorskip("torch")
    folder = tmp_path_factory.mktemp("study")
    app(["reproduce", "adressa", str(adressa), "-o", str(folder), *OPTIONS])
    return folder


def table(study, name):
    with (study / "tables" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_report_needs_no_other_file_and_has_each_part_as_one(study):
    page = (study / "report.html").read_text(encoding="utf-8")
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:href|src)="(.*?)"', page))
    assert "do not quote" in page
    tables = set(re.findall('<table id="(.*?)"', page))
    assert tables == {path.stem for path in (study / "tables").iterdir()}
    assert {"table-2-data", "table-3-folds", "table-4-best", "dwell-simulated", "seeds"} <= tables
    figures = {path.stem: ElementTree.parse(path) for path in (study / "figures").iterdir()}
    assert {"figure-3-variants", "figure-4-parameters", "diversity"} <= figures.keys()
    assert len(figures) == page.count("<img")
    assert {claim["Verdict"] for claim in table(study, "claims")}.isdisjoint({"not measured"})


def test_a_fold_has_the_figure_that_evaluate_gives(study, adressa):
    best = {row["Parameter"].split()[-1]: row["fold 2"] for row in table(study, "table-4-best")}
    clicks = nptas.read_clicks(adressa, preset="adressa")
    day_11 = nptas.clicks.times.parse_time("2024-01-11T00:00+01:00")
    test = {"test_from": day_11 + 9 * DAY, "test_until": day_11 + 10 * DAY}
    fold = clicks.take(clicks.session_start[clicks.session] >= day_11)
    model = nptas.NPTAS(fill=False, **best)
    direct = nptas.evaluate(model, fold, protocol="static", targets="last", **test)["nptas"]
    folds = next(row for row in table(study, "table-3-folds") if row["Model"] == "NPTAS")
    assert float(folds["NDCG@20 fold 2"]) == direct["ndcg@20"] > 0
    means = next(row for row in table(study, "table-3-means") if row["Model"] == "NPTAS")
    both = [float(folds[f"HR@20 fold {number}"]) for number in (1, 2)]
    assert float(means["HR@20"]) == pytest.approx(np.mean(both))


def test_neighbor_models_have_equal_budgets(study):
    searches = table(study, "searches")
    assert {row["Trials"] for row in searches} == {"2"}
    assert {row["Model"] for row in searches} == set(design.TUNED)


def test_an_interrupted_run_does_only_what_is_missing(study, adressa, command, monkeypatch):
    before = table(study, "table-3-folds")
    lost, cut_short, *_ = sorted(study.glob("jobs/*/stan-*"))
    lost.unlink()
    cut_short.write_bytes(cut_short.read_bytes()[:50])
    ran, run = [], Logs.run
    monkeypatch.setattr(Logs, "run", lambda logs, job: ran.append(job) or run(logs, job))
    claims = command("reproduce", "adressa", adressa, "-o", study, *OPTIONS)["claims"]
    assert (len(ran), len(claims)) == (2, 23)
    assert table(study, "table-3-folds") == before


def test_a_log_that_is_too_short_is_refused(adressa, command, tmp_path):
    with pytest.raises(nptas.NptasError, match=r"needs 20 days .* none on day 11"):
        command("reproduce", "adressa", adressa / "2024010*", "-o", tmp_path, "--no-neural")


def test_globo_has_the_published_folds(real_data):
    clicks, globo = (
        nptas.read_clicks(real_data / "globo", preset="globo"),
        design.DATA_SETS["globo"],
    )
    splits = [fold.split(clicks) for fold in globo.static_folds(clicks)]
    assert [len(s.train.session_ids) for s in splits] == [251_059, 189_759, 279_335, 134_710]
    assert [len(s.replay) for s in splits] == [82_161, 42_132, 44_915, 70_518]
    assert len(globo.streaming(clicks, "live").split(clicks).replay) == 761_369


def test_evaluate_writes_its_figures_as_a_page(command, rows, write_log, tmp_path):
    log, report = write_log(tmp_path / "a&b.csv", rows), tmp_path / "report.html"
    found = command("evaluate", log, "--model", "stan", "--model", "trending", "--report", report)
    page = report.read_text(encoding="utf-8")
    assert html.escape(log.name) in page
    assert log.name not in page
    assert all(f"{result['ndcg@20']:.4f} [" in page for result in found["results"])
    assert "{difference:+.4f} [{low:+.4f}".format(**found["comparisons"][0]) in page
    with pytest.raises(nptas.NptasError, match="one of the inputs"):
        command("evaluate", log, "--report", log)
