"""The paper's claims, each judged from the study's numbers."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from nptas.study.design import NEIGHBOR_BASELINES, NEURAL_BASELINES, NPTAS, SWEEPS, SYMBOLS
from nptas.study.scores import ACCURACY, ILD, ILD_AS_0, Difference, K, Scores

_W2 = "NPTAS-W2"
LEAST_ILD_GAP = 0.001  # ILD has no intervals, and a smaller gap is under one pair in five lists


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOT_SHOWN = "not shown"
    DEPENDS = "depends on short lists"
    NOT_MEASURED = "not measured"


class Claim(NamedTuple):
    text: str
    verdict: Verdict
    evidence: str


def judge(scores: Mapping[str, Mapping[Any, Scores]]) -> list[Claim]:
    static = scores["static"]
    return [
        *_accuracy(static),
        *_diversity(static),
        *_variants(static[NPTAS], scores["variants"]),
        *(_best_inside(name, scores[name]) for name in SWEEPS),
    ]


def _accuracy(static: Mapping[Any, Scores]) -> Iterator[Claim]:
    for label in *NEIGHBOR_BASELINES, *NEURAL_BASELINES:
        text = f"NPTAS beats {label}"
        yield _beats(text, static[NPTAS], static[label]) if label in static else _not_run(text)


def _diversity(static: Mapping[Any, Scores]) -> Iterator[Claim]:
    for label in *NEIGHBOR_BASELINES, *NEURAL_BASELINES:
        sign = 1 if label in NEIGHBOR_BASELINES else -1
        text = f"NPTAS is {'more' if sign > 0 else 'less'} diverse than {label}"
        if label not in static:
            yield _not_run(text)
            continue
        own, other = static[NPTAS], static[label]
        skipped, as_0 = (own.mean(name) - other.mean(name) for name in (ILD, ILD_AS_0))
        if np.isnan(skipped):
            yield Claim(text, Verdict.NOT_MEASURED, "The items have no categories: see --catalog.")
            continue
        agreeing = sum(sign * difference > 0 for difference in (skipped, as_0))
        verdict = (Verdict.FAILS, Verdict.DEPENDS, Verdict.HOLDS)[agreeing]
        yield Claim(
            text,
            verdict if max(abs(skipped), abs(as_0)) >= LEAST_ILD_GAP else Verdict.NOT_SHOWN,
            f"ILD@{K} {skipped:+.4f}, {_folds_ahead(own, other, ILD)}\n"
            f"With short lists as 0: {as_0:+.4f}, {_folds_ahead(own, other, ILD_AS_0)}",
        )


def _variants(whole: Scores, variants: Mapping[Any, Scores]) -> Iterator[Claim]:
    for label, scores in variants.items():
        yield _beats(f"NPTAS beats {label}", whole, scores)
    margins = {
        f"{label} minus {_W2}: {metric.upper()}@{K}": scores.minus(variants[_W2], metric)
        for label, scores in variants.items()
        if label != _W2
        for metric in ACCURACY
    }
    evidence = "\n".join(f"{name} {margin}" for name, margin in margins.items())
    yield Claim("Of the variants, W2 loses most", _verdict(*margins.values()), evidence)


def _best_inside(name: str, sweep: Mapping[Any, Scores]) -> Claim:
    first, *inner, last = sweep
    inside, end = (max(some, key=lambda v: sweep[v].value("hr")) for some in (inner, [first, last]))
    margin = sweep[inside].minus(sweep[end], "hr")
    return Claim(
        f"The best {SYMBOLS[name]} ({name}) is inside its range",
        _verdict(margin),
        f"The best inner value, {inside:g}, minus the better end, {end:g}:\n"
        f"HR@{K} {margin}, {_folds_ahead(sweep[inside], sweep[end], f'hr@{K}')}",
    )


def _beats(text: str, own: Scores, other: Scores) -> Claim:
    margins = {metric: own.minus(other, metric) for metric in ACCURACY}
    evidence = "\n".join(
        f"{metric.upper()}@{K} {margin}, {_folds_ahead(own, other, f'{metric}@{K}')}"
        for metric, margin in margins.items()
    )
    return Claim(text, _verdict(*margins.values()), evidence)


def _verdict(*margins: Difference) -> Verdict:
    """Of a claim that all of these are above 0."""
    if any(margin.high < 0 for margin in margins):
        return Verdict.FAILS
    return Verdict.HOLDS if all(margin.low > 0 for margin in margins) else Verdict.NOT_SHOWN


def _folds_ahead(own: Scores, other: Scores, figure: str) -> str:
    ahead = np.greater(own.by_fold(figure), other.by_fold(figure))
    return f"higher in {ahead.sum()} of {len(ahead)} folds"


def _not_run(text: str) -> Claim:
    return Claim(text, Verdict.NOT_MEASURED, "The neural models were left out.")
