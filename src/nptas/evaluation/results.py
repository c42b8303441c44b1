"""What an evaluation gives: a table, differences between models, and ranks case by case."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from nptas.evaluation.metrics import GAINS, gains
from nptas.evaluation.significance import Bootstrap
from nptas.evaluation.split import Split
from nptas.files import PathLike
from nptas.index.jit import Rows
from nptas.tables import write_table

TextTable = tuple[list[str], list[list[str]]]


@dataclass(frozen=True, repr=False)
class Evaluation:
    split: Split
    ks: tuple[int, ...]
    results: list[dict[str, Any]]  # one a model: `model`, `cases`, `hr@20` and so on
    ranks: dict[str, Rows]  # by model: each case's rank from 1, or 0 for a miss
    notes: tuple[str, ...]

    def __getitem__(self, model: str) -> dict[str, Any]:
        return dict(zip(self.ranks, self.results, strict=True))[model]

    def __repr__(self) -> str:
        headers, rows = self.table()
        widths = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headers, *rows))
        return "\n".join([*lines, *self.notes])

    @cached_property
    def bootstrap(self) -> Bootstrap:
        replay = self.split.replay
        return Bootstrap(replay.log.session[replay.target_rows])

    def difference(self, model: str, other: str, metric: str = "hr", k: int = 20) -> dict[str, Any]:
        """`model` minus `other`, with the 95% interval of that difference."""
        values = gains(self.ranks[model], metric, k) - gains(self.ranks[other], metric, k)
        low, high = self.bootstrap.interval(values)
        names = {"model": model, "other": other, "metric": f"{metric}@{k}"}
        return names | {"difference": float(values.mean()), "low": low, "high": high}

    @cached_property
    def comparisons(self) -> list[dict[str, Any]]:
        """The difference for each pair of models, in each accuracy metric at the largest k."""
        pairs = combinations(self.ranks, 2)
        return [self.difference(*pair, metric, self.ks[-1]) for pair in pairs for metric in GAINS]

    def cases(self) -> dict[str, Any]:
        """Columns with a row a case: its session, position, time and target, and each rank."""
        replay = self.split.replay
        log, rows = replay.log, replay.target_rows
        return {
            "session": np.array(log.session_ids, object)[log.session[rows]],
            "position": replay.ends + 2 - log.bounds[log.session[rows]],
            "time": log.time[rows],
            "target": np.array(log.item_ids, object)[log.item[rows]],
            **{f"rank_{model}": ranks for model, ranks in self.ranks.items()},
        }

    def write_ranks(self, path: PathLike) -> None:
        """Write `cases()` to a .csv or .parquet file."""
        write_table(path, self.cases())

    def as_dict(self) -> dict[str, Any]:
        setup = {name: getattr(self.split, name) for name in ("protocol", "targets", "lag")}
        return setup | {
            "results": self.results,
            "comparisons": self.comparisons,
            "notes": self.notes,
        }

    def title(self, model: str) -> str:
        """Marks a model that did not learn from the clicks that the protocol gave it."""
        return model + " (frozen)" * (self[model]["frozen"] and self.split.protocol != "static")

    def table(self) -> TextTable:
        metrics = [*GAINS, "ild", "coverage"]
        if all(result[f"ild@{self.ks[-1]}"] is None for result in self.results):
            metrics.remove("ild")
        headers = ["model", "K", *(m.upper() if len(m) < 5 else m for m in metrics), "unseen"]
        rows = []
        for result in self.results:
            for k in reversed(self.ks):
                figures = (result[f"{metric}@{k}"] for metric in metrics)
                cells = ["-" if figure is None else f"{figure:.4f}" for figure in figures]
                name, unseen = self.title(result["model"]), f"{result['unseen']:.1%}"
                first = k == self.ks[-1]
                rows.append([name * first, str(k), *cells, unseen * first])
        return headers, rows

    def comparison_table(self) -> TextTable:
        """The first model against each of the others."""
        first, *others = self.ranks
        metrics, k = ("hr", "ndcg"), self.ks[-1]
        template = "{difference:+.4f} [{low:+.4f}, {high:+.4f}]"
        rows = [
            [other, *(template.format(**self.difference(first, other, m, k)) for m in metrics)]
            for other in others
        ]
        return [f"{first} minus", *(f"{m.upper()}@{k} [95% interval]" for m in metrics)], rows
