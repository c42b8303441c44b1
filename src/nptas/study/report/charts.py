"""The report's figures, as SVG."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nptas.study.scores import Estimate

Point = tuple[float, float]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv<>P"
_METRICS = ("hr", "ndcg")


def over_k(ks: Sequence[int], models: Mapping[str, Callable[[str, int], float]]) -> bytes:
    """HR@K and NDCG@K. Each model is a function of the metric and K."""
    figure, panels = _panels(1, 2, 10, 3.6)
    for axes, metric in zip(panels, _METRICS, strict=True):
        for (label, score), look in zip(models.items(), _looks(), strict=False):
            axes.plot(ks, [score(metric, k) for k in ks], label=label, **look)
        axes.set(xlabel="K", ylabel=f"{metric.upper()}@K", xticks=ks)
    figure.legend(handles=panels[0].lines, loc="outside right upper", frameon=False)
    return _svg(figure)


def intervals(models: Mapping[str, Sequence[Estimate]], titles: Sequence[str]) -> bytes:
    """A panel a title, and in each a line a model."""
    figure, panels = _panels(1, len(titles), 10, 1 + 0.3 * len(models), sharey=True)
    for at, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        values, lows, highs = zip(*(row[at] for row in models.values()), strict=True)
        axes.hlines(list(models), lows, highs, color=_COLOURS[0])
        axes.plot(values, list(models), "o", color=_COLOURS[0], markersize=4)
        axes.set(xlabel=title, ylim=(len(models) - 0.5, -0.5))
    return _svg(figure)


def sweeps(curves: Mapping[str, Mapping[str, float]], measure: str) -> bytes:
    """A panel a parameter, on one scale so that small effects look small. Bests are ringed."""
    figure, panels = _panels(2, (len(curves) + 1) // 2, 11, 5.4, sharey=True)
    for axes, (name, curve) in zip(panels, curves.items(), strict=False):
        axes.plot(list(curve), list(curve.values()), **next(_looks()))
        best = max(curve, key=curve.__getitem__)
        axes.plot([best], [curve[best]], "o", color=_COLOURS[1], fillstyle="none", markersize=11)
        axes.set_xlabel(name)
        axes.tick_params(axis="x", labelsize=8)
    for axes in panels[:: len(panels) // 2]:
        axes.set_ylabel(measure)
    for axes in panels[len(curves) :]:
        axes.remove()
    return _svg(figure)


def trade_off(
    name: str, curve: Mapping[str, Point], others: Mapping[str, Point], axis_names: Sequence[str]
) -> bytes:
    """One model's curve, with each of its points named, among other models."""
    figure, (axes,) = _panels(1, 1, 8.5, 4.4)
    looks = _looks()
    axes.plot(*zip(*curve.values(), strict=True), label=name, **next(looks))
    for text, point in curve.items():
        axes.annotate(text, point, xytext=(4, 5), textcoords="offset points", fontsize=8)
    for (label, point), look in zip(others.items(), looks, strict=False):
        axes.scatter(*point, s=50, label=label, color=look["color"], marker=look["marker"])
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
    axes.margins(0.07)
    figure.legend(loc="outside right upper", frameon=False)
    return _svg(figure)


def _looks() -> Iterator[dict[str, Any]]:
    for colour, marker in zip(cycle(_COLOURS), cycle(_MARKERS)):
        yield {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.3}


def _panels(
    rows: int, columns: int, width: float, height: float, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
    for axes in panels:
        axes.grid(color="#e4e8ec")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _svg(figure: Figure) -> bytes:
    """The same numbers give the same bytes."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "nptas"}):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()
