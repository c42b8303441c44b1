"""The study's sections on what the paper lacks."""

import math
from collections.abc import Iterator, Mapping
from statistics import mean, median, stdev

from nptas.study import design
from nptas.study.design import BLEND, NPTAS, TRENDING, WITH_DWELL, WITHOUT_DWELL
from nptas.study.experiments import Findings, simulated_name
from nptas.study.report import cells, charts
from nptas.study.report.page import Cell, Figure, Section, Table, rounded
from nptas.study.scores import ACCURACY, ILD, K, Scores

_PROTOCOLS = {"filled": "static", "hourly": "hourly", "live": "live"}  # by experiment


def sections(findings: Findings) -> Iterator[Section]:
    yield _protocols(findings)
    if not math.isnan(findings.scores["static"][NPTAS].mean(ILD)):
        yield _diversity(findings)
    yield _dwell(findings)
    if findings.budget.neural and findings.budget.seeds > 1:
        yield _seeds(findings)
    yield _costs(findings)


def _protocols(findings: Findings) -> Section:
    days = findings.data_set.fold_days
    captions = {
        "filled": "Static: the paper's folds",
        "hourly": "Hourly: the model knows the clicks before the hour in which the session began",
        "live": "Live: the model knows every earlier click",
    }
    headers = ["Model", "HR@20", "NDCG@20", "ILD@20", "HR@20 minus NPTAS", "NDCG@20 minus NPTAS"]
    tables = [
        Table(
            f"filled-{protocol}",
            f"{captions[name]}. {findings.scores[name][NPTAS].cases:,} cases.",
            headers,
            _against_nptas(findings.scores[name]),
        )
        for name, protocol in _PROTOCOLS.items()
    ]
    estimates = {
        label: [findings.scores[name][label].estimate("hr") for name in _PROTOCOLS]
        for label in findings.scores["filled"]
    }
    chart = charts.intervals(estimates, [f"HR@20, {name}" for name in _PROTOCOLS.values()])
    return Section(
        "Filled lists and fresh models",
        [
            "Here short lists are topped up from trending. Hourly and live, the first"
            f" {days} days are for fitting and tuning, and the last click of every later session"
            " is a target. Blend is not tuned. The neural models cannot learn as clicks come, and"
            " are left out.",
            Figure("protocols", "HR@20 by protocol, with 95% intervals. The scales differ.", chart),
            *tables,
        ],
    )


def _against_nptas(models: Mapping[str, Scores]) -> list[list[Cell]]:
    return [
        [
            label,
            *(scores.estimate(metric) for metric in ACCURACY),
            scores.mean(ILD),
            *(None if label == NPTAS else scores.minus(models[NPTAS], m) for m in ACCURACY),
        ]
        for label, scores in models.items()
    ]


def _diversity(findings: Findings) -> Section:
    static, filled = findings.scores["static"], findings.scores["filled"]
    curve = {f"{value:g}": scores for value, scores in findings.scores["diversity"].items()}
    others = {label: static[label] for label in design.NEURAL if label in static}
    others |= {f"{NPTAS}, filled": filled[NPTAS], TRENDING: filled[TRENDING]}
    points = (
        {label: (scores.mean(ILD), scores.value("hr")) for label, scores in group.items()}
        for group in (curve, others)
    )
    chart = charts.trade_off(BLEND, next(points), next(points), ("ILD@20", "HR@20"))
    named = {f"{BLEND}, diversity {value}": scores for value, scores in curve.items()} | others
    rows: list[list[Cell]] = [
        [label, *(scores.estimate(metric) for metric in ACCURACY), scores.mean(ILD)]
        for label, scores in named.items()
    ]
    caption = "Accuracy against diversity on the paper's folds, over Blend's diversity setting."
    return Section(
        "Diversity",
        [
            Figure("diversity", caption, chart),
            Table("diversity", "The numbers.", ["Model", "HR@20", "NDCG@20", "ILD@20"], rows),
        ],
    )


def _dwell(findings: Findings) -> Section:
    rows: list[list[Cell]] = []
    for share in design.MISCLICKS:
        models = findings.scores[simulated_name(share)]
        using, blind = models[WITH_DWELL], models[WITHOUT_DWELL]
        gains = [using.minus(blind, metric) for metric in ACCURACY]
        effect = "helps" if gains[-1].low > 0 else "hurts" if gains[-1].high < 0 else "not shown"
        rows.append(
            [rounded(share, ".0%"), using.value("ndcg"), blind.value("ndcg"), *gains, effect]
        )
    headers = ["Mis-clicks", "NDCG@20 with", "NDCG@20 without", "HR@20 gain", "NDCG@20 gain"]
    return Section(
        "Dwell time (simulated)",
        [
            "The paper says that dwell times lessen the harm of mis-clicks. On a simulated site of"
            f" {findings.budget.simulated_sessions:,} sessions, where a mis-click is left within"
            " seconds, NPTAS is tuned with dwell times and without (both mixes at 1) on equal"
            " budgets, and tested live. This says what the formulas can do, not what readers do.",
            Table(
                "dwell-simulated",
                "Simulated data: the gain from dwell times, with 95% intervals.",
                [*headers, "On NDCG@20"],
                rows,
            ),
        ],
    )


def _seeds(findings: Findings) -> Section:
    rows: list[list[Cell]] = []
    for label in design.NEURAL:
        for metric in ACCURACY:
            values = [run.value(metric) for run in findings.scores[f"seeds of {label}"].values()]
            spread = mean(values), stdev(values), min(values), max(values)
            rows.append([label, f"{metric.upper()}@{K}", *spread])
    headers = ["Model", "Metric", "Mean", "Standard deviation", "Lowest", "Highest"]
    caption = f"Over {findings.budget.seeds} seeds. The other tables take the first."
    return Section("Seeds", [Table("seeds", caption, headers, rows)])


def _costs(findings: Findings) -> Section:
    static = findings.scores["filled"] | findings.scores["static"]
    rows: list[list[Cell]] = []
    for protocol, models in {"static": static, "live": findings.scores["live"]}.items():
        for label, scores in models.items():
            runs = [fold.figures for fold in scores.folds]
            fit = median(run["fit_cpu_seconds"] for run in runs)
            case = median(run["replay_cpu_seconds"] / run["cases"] for run in runs)
            rows.append([label, protocol, *cells.costs(fit, case)])
    caption = (
        "Processor time with the tuned parameters, the median of the folds. A case includes scoring"
        " its list and, live, learning the clicks before it."
    )
    return Section(
        "Cost", [Table("cost", caption, ["Model", "Protocol", *cells.COST_HEADERS], rows)]
    )
