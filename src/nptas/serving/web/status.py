"""What the status page shows."""

import math

import msgspec

from nptas.models.base import Model
from nptas.models.explanation import title_of
from nptas.serving.web.metrics import Sample, TagCounts
from nptas.serving.web.schemas import ModelInfo, Question
from nptas.serving.web.visitors import Visitors

_TRENDING = 10


class Headline(msgspec.Struct):
    item: str
    title: str | None


class Status(msgspec.Struct):
    model: ModelInfo
    simulated: bool
    journal: str
    problem: str | None  # why clicks are refused
    refused: int
    history: list[Sample]
    trending: list[Headline]  # the list for a visitor who has clicked nothing
    tags: dict[str, TagCounts]


def model_info(model: Model) -> ModelInfo:
    held, params = model.store.index.state, model.params.as_dict().items()
    return ModelInfo(
        model.label,
        {name: "inf" if value == math.inf else value for name, value in params},
        int(held["clicks"]),
        int(held["sessions"]),
        len(model.store.items),
    )


def of(visitors: Visitors, simulated: bool) -> Status:
    replica, metrics, model = visitors.replica, visitors.metrics, visitors.replica.state.model
    top = visitors.answer(Question(items=[], k=_TRENDING, new_share=0), None)
    return Status(
        model_info(model),
        simulated,
        replica.journal.name,
        replica.problem,
        metrics.refused,
        list(metrics.history),
        [Headline(str(item), title_of(model.store, item)) for item in top.items],
        metrics.tags,
    )
