"""Cells and tables that both kinds of report have."""

import math
from collections.abc import Mapping
from typing import Any

from nptas.clicks.times import format_duration
from nptas.models.params import DURATIONS
from nptas.study.report.page import Cell, Shown, rounded

COST_HEADERS = ("Fit, s", "A case, µs")


def parameter(name: str, value: Any) -> Shown:
    if not isinstance(value, float):
        return Shown(value, str(value).lower())
    if math.isinf(value):
        return Shown(value, "∞")
    return Shown(value, format_duration(value) if name in DURATIONS else f"{value:g}")


def parameters(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {parameter(name, value).text}" for name, value in values.items())


def costs(fit_seconds: float, case_seconds: float) -> list[Cell]:
    return [rounded(fit_seconds, ",.2f"), rounded(case_seconds * 1e6, ",.0f")]
