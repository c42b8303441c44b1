"""The report of `nptas evaluate`."""

from collections.abc import Callable
from functools import partial

from nptas.evaluation.metrics import GAINS, gains
from nptas.evaluation.results import Evaluation
from nptas.study.report import cells, charts
from nptas.study.report.page import Cell, Figure, Page, Section, Table, rounded
from nptas.study.scores import Difference, Estimate


def evaluation_page(evaluation: Evaluation, source: str) -> Page:
    sections = [_accuracy(evaluation)]
    if len(evaluation.results) > 1:
        sections.append(_differences(evaluation))
    return Page(f"Models compared on {source}", evaluation.notes, [*sections, _models(evaluation)])


def _accuracy(evaluation: Evaluation) -> Section:
    longest = evaluation.ks[-1]

    def estimate(model: str, metric: str, k: int) -> Estimate:
        values = gains(evaluation.ranks[model], metric, k)
        return Estimate(float(values.mean()), *evaluation.bootstrap.interval(values))

    def mean(model: str, metric: str, k: int) -> float:
        return float(gains(evaluation.ranks[model], metric, k).mean())

    rows: list[list[Cell]] = [
        [
            evaluation.title(model),
            k,
            *(estimate(model, metric, k) for metric in GAINS),
            evaluation[model][f"ild@{k}"],
            evaluation[model][f"coverage@{k}"],
        ]
        for k in reversed(evaluation.ks)
        for model in evaluation.ranks
    ]
    headers = ["Model", "K", *map(str.upper, GAINS), "ILD", "Coverage"]
    ks = sorted({1, *evaluation.ks, *(max(1, longest * step // 4) for step in (1, 2, 3))})
    curves: dict[str, Callable[[str, int], float]] = {
        evaluation.title(model): partial(mean, model) for model in evaluation.ranks
    }
    return Section(
        "Accuracy",
        [
            "HR is the share of lists that hold the next click; NDCG and MRR also reward a high"
            " place. ILD is the share of a list's pairs of items with no category in common, and"
            " coverage the share of items that some list holds.",
            Table("accuracy", "Means, with 95% intervals.", headers, rows),
            Figure("over-k", "Accuracy by list length.", charts.over_k(ks, curves)),
        ],
    )


def _differences(evaluation: Evaluation) -> Section:
    k = evaluation.ks[-1]
    pairs: dict[tuple[str, str], list[Cell]] = {}
    for found in evaluation.comparisons:
        difference = Difference(found["difference"], found["low"], found["high"])
        pairs.setdefault((found["model"], found["other"]), []).append(difference)
    headers = ["Model", "minus", *(f"{metric.upper()}@{k}" for metric in GAINS)]
    rows = [[*pair, *differences] for pair, differences in pairs.items()]
    caption = "Paired differences, with 95% intervals. One that holds 0 may be chance."
    return Section("Differences", [Table("differences", caption, headers, rows)])


def _models(evaluation: Evaluation) -> Section:
    rows: list[list[Cell]] = [
        [
            evaluation.title(r["model"]),
            rounded(r["unseen"], ".1%"),
            *cells.costs(r["fit_cpu_seconds"], r["replay_cpu_seconds"] / r["cases"]),
            cells.parameters(r["params"] or {}),
        ]
        for r in evaluation.results
    ]
    headers = ["Model", "Unseen targets", *cells.COST_HEADERS, "Parameters"]
    caption = (
        "Processor time. A case includes learning the clicks before it and scoring its list."
        " The first model's times include loading the kernels."
    )
    return Section("Cost and parameters", [Table("models", caption, headers, rows)])
