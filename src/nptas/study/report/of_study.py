"""The report of `nptas reproduce`: the claims, then the paper's tables and figures."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from nptas.clicks.times import format_time
from nptas.study import design
from nptas.study.claims import LEAST_ILD_GAP, Claim, Verdict
from nptas.study.design import NPTAS, SWEEPS, SYMBOLS
from nptas.study.experiments import Findings
from nptas.study.report import additions, cells, charts
from nptas.study.report.page import Cell, Figure, Page, Section, Shown, Table, rounded
from nptas.study.scores import ACCURACY, ILD, ILD_AS_0, K

KS = (1, 5, 10, 15, 20)
_STYLES = {Verdict.HOLDS: "verdict holds", Verdict.FAILS: "verdict fails"}


def study_page(findings: Findings, claims: Sequence[Claim], source: str) -> Page:
    introduction = [
        "The experiments of Tan, Qi, Zhang and He, “A Session Recommendation Method Based on"
        f" Neighborhood and Position Time Awareness”, run on {source}. The method's formulas are"
        " reconstructed from the paper's prose, and none of the NPTAS figures here is the paper's."
    ]
    if findings.budget.sessions is not None:
        introduction.append(
            f"This is a quick run, on at most {findings.budget.sessions:,} sessions and with little"
            " tuning. It shows that the study works; do not quote its figures."
        )
    sections = [
        _claims(claims),
        _data(findings),
        _comparison(findings),
        _variants(findings),
        _sweeps(findings),
        _tuning(findings),
        *additions.sections(findings),
    ]
    return Page(f"The NPTAS study on {findings.data_set.title}", introduction, sections)


def _claims(claims: Sequence[Claim]) -> Section:
    counts = Counter(claim.verdict for claim in claims).most_common()
    rows: list[list[Cell]] = [
        [text, Shown(str(verdict), verdict, _STYLES.get(verdict, "verdict")), evidence]
        for text, verdict, evidence in claims
    ]
    caption = "; ".join(f"{verdict.capitalize()}: {count}" for verdict, count in counts) + "."
    return Section(
        "The paper's claims",
        [
            "A claim on accuracy holds if every 95% interval of the paired differences is above 0,"
            " fails if one is below 0, and is otherwise not shown. The intervals cover the choice"
            " of test sessions, not that of days or of tuning trials, so the folds that agree are"
            " counted too. Claims on diversity go by the means, and are not shown if those are"
            f" within {LEAST_ILD_GAP}.",
            Table("claims", caption, ["Claim", "Verdict", "Evidence"], rows),
        ],
    )


def _data(findings: Findings) -> Section:
    clicks = findings.clicks
    described = (clicks.catalog[item] for item in clicks.item_ids if item in clicks.catalog)
    categories = {name for item in described for name in item.categories}
    sizes = len(clicks), len(clicks.session_ids), len(clicks.item_ids), len(categories)
    whole: list[Cell] = [
        *sizes,
        rounded(len(clicks) / len(clicks.session_ids), ".2f"),
        rounded(float(np.isnan(clicks.dwell_times()).mean()), ".1%"),
    ]
    headers = ["Clicks", "Sessions", "Items", "Categories", "Clicks a session", "Dwell unknown"]
    folds: list[list[Cell]] = []
    for at, fold in enumerate(findings.periods["static"]):
        first, stop = np.searchsorted(clicks.session_start, [fold.begin, fold.test_from]).tolist()
        test = findings.scores["static"][NPTAS].folds[at].figures
        validation = findings.searches["static"][NPTAS][at].default_figures
        unseen = (rounded(figures["unseen"], ".1%") for figures in (test, validation))
        folds.append([at + 1, format_time(fold.test_from), stop - first, test["cases"], *unseen])
    fold_headers = ["Fold", "Test day begins", "Training sessions", "Test cases"]
    return Section(
        "Data",
        [
            Table("table-2-data", "Table 2. The log, after the session rule.", headers, [whole]),
            Table(
                "folds",
                "The folds. Each test session's last click is a target, and one that was never"
                " clicked in training is a miss.",
                [*fold_headers, "Unseen targets", "Unseen in validation"],
                folds,
            ),
        ],
    )


def _comparison(findings: Findings) -> Section:
    models = findings.scores["static"]
    rows: list[list[Cell]] = [
        [
            label,
            *(scores.estimate(metric) for metric in ACCURACY),
            scores.mean(ILD),
            scores.mean(ILD_AS_0),
            rounded(scores.share(f"ild_skipped@{K}"), ".1%"),
        ]
        for label, scores in models.items()
    ]
    headers = ["Model", "HR@20", "NDCG@20", "ILD@20", "ILD@20, short as 0", "Short lists"]
    figures = (*(f"{metric}@{K}" for metric in ACCURACY), ILD)
    numbers = range(1, len(findings.periods["static"]) + 1)
    parts: list[str | Table | Figure] = [
        "Static protocol, lists not filled, folds counted equally. ILD leaves out short lists,"
        " those with under two items that have a category; Gong and Zhu count them as 0."
        " “Neighbors unweighted” is not in the paper: it weighs a past session's items alike.",
        Table("table-3-means", "Table 3. Means, with 95% intervals.", headers, rows),
        Table(
            "table-3-folds",
            "Table 3, by fold.",
            ["Model", *(f"{name.upper()} fold {number}" for name in figures for number in numbers)],
            [
                [label, *(value for name in figures for value in scores.by_fold(name))]
                for label, scores in models.items()
            ],
        ),
    ]
    if published := findings.data_set.published:
        caption = (
            "As published by Gong and Zhu (SIGIR 2022), whose baseline figures the paper quotes."
            " Their neural models start from vectors of the articles' text, which ours lack."
        )
        quoted: list[list[Cell]] = [
            [label, *(None if value is None else rounded(value, "g") for value in values)]
            for label, values in published.items()
        ]
        parts.append(Table("published", caption, [*headers[:3], headers[4]], quoted))
    return Section("Comparison", parts)


def _variants(findings: Findings) -> Section:
    models = {NPTAS: findings.scores["static"][NPTAS], **findings.scores["variants"]}
    number = findings.data_set.variants_figure
    curves = {label: scores.value for label, scores in models.items()}
    rows: list[list[Cell]] = [
        [label, k, *(scores.estimate(metric, k) for metric in ACCURACY)]
        for label, scores in models.items()
        for k in KS
    ]
    name = f"figure-{number}-variants"
    return Section(
        "Variants",
        [
            "Each variant is tuned NPTAS with one weight set to 1: W1 that of a session's items, W2"
            " that of a neighbor's age, W3 that of a candidate within a neighbor.",
            Figure(name, f"Figure {number}. NPTAS and its variants.", charts.over_k(KS, curves)),
            Table(name, "The numbers", ["Model", "K", "HR", "NDCG"], rows, folded=True),
        ],
    )


def _sweeps(findings: Findings) -> Section:
    curves, rows = {}, list[list[Cell]]()
    for name in SWEEPS:
        points = [(cells.parameter(name, v), s) for v, s in findings.scores[name].items()]
        curves[f"{SYMBOLS[name]} {name}"] = {v.text: scores.value("hr") for v, scores in points}
        rows += [[name, v, *(scores.estimate(m) for m in ACCURACY)] for v, scores in points]
    caption = "Figure 4. HR@20 against each parameter. The best value is ringed."
    headers = ["Parameter", "Value", "HR@20", "NDCG@20"]
    return Section(
        "Parameters",
        [
            "One parameter varies, and the others keep each fold's tuned values. These are test"
            " figures; nothing was chosen from them. Where a tuned mix is near 0 or 1, the scale"
            " that it shuts out has little effect.",
            Figure("figure-4-parameters", caption, charts.sweeps(curves, "HR@20")),
            Table("figure-4-parameters", "The numbers", headers, rows, folded=True),
        ],
    )


def _tuning(findings: Findings) -> Section:
    budget = findings.budget
    named = [
        (f"fold {at + 1}" if set_up == "static" else set_up, label, search)
        for set_up in ("static", *design.STREAMING)
        for label, searches in findings.searches[set_up].items()
        for at, search in enumerate(searches)
    ]
    own = {title: search.best.params for title, label, search in named if label == NPTAS}
    best: list[list[Cell]] = [
        [
            f"{SYMBOLS.get(name, '')} {name}".strip(),
            *(cells.parameter(name, params[name]) for params in own.values()),
        ]
        for name in (*SWEEPS, "neighbors", "sample")
    ]
    every: list[list[Cell]] = [
        [label, title, len(s.trials), s.trials[0].score, s.best.score, cells.parameters(s.best[0])]
        for title, label, s in named
    ]
    neural = "take their defaults"
    if budget.neural_trials:
        neural = f"get {budget.neural_trials} trials a fold"
    texts = [
        f"Each neighbor model, and Trending, gets {budget.trials} trials for each fold and"
        f" protocol, scored by NDCG@20 on at most {budget.validation_cases:,} cases of the last"
        " training day. Like the test, that is a whole day from midnight under the same protocol;"
        " unlike it, the model has one day less to fit on.",
        f"The neural models {neural}, and stop early on the last tenth of the training sessions."
        if budget.neural
        else "The neural models were left out.",
    ]
    headers = ["Model", "For", "Trials", "Defaults", "Best", "Parameters"]
    caption = "Every search, with its validation NDCG@20"
    return Section(
        "Tuning",
        [
            " ".join(texts),
            Table("table-4-best", "Table 4. NPTAS's best parameters.", ["Parameter", *own], best),
            Table("searches", caption, headers, every, folded=True),
        ],
    )
