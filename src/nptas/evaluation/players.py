"""Takes a model through a replay: built-in ones inside the kernels, others call by call."""

import inspect
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from nptas.clicks.ids import Id, as_given, id_text
from nptas.clicks.log import Clicks
from nptas.evaluation.split import Split
from nptas.index.batches import NO_UPDATES, Updates, pack_names
from nptas.index.jit import Rows
from nptas.models.base import Model
from nptas.models.interface import Recommender
from nptas.models.replay import Replay
from nptas.models.trending import Trending
from nptas.models.vocabulary import Vocabulary

# For a run of cases, item codes of shape (cases, k) with -1 for none. Codes count through the
# training log's items, then the new ones of the replayed log.
Lists = Iterator[tuple[slice, Rows]]


class Policy(NamedTuple):
    repeats: bool
    fill: bool


def runs_in_kernels(model: object) -> bool:
    """A subclass that answers or learns in its own way must really be called."""
    kind = type(model)
    return issubclass(kind, Model) and (kind.recommend, kind.observe) == (
        Model.recommend,
        Model.observe,
    )


def is_frozen(model: object) -> bool:
    return bool(getattr(model, "frozen", not hasattr(model, "observe")))


def play_built_in(model: Model, replay: Replay, k: int) -> Lists:
    """The model has been fitted on the training log, and goes on to learn the replayed one."""
    names = pack_names(replay.log.session_ids)
    if replay.log.catalog != model.store.catalog:  # far quicker than the update
        model.update_catalog(replay.log.catalog)
    for cases, updates, queries in replay.steps(*model.store.adopt(replay.log)):
        if model.frozen:
            updates, queries = NO_UPDATES, queries._replace(due=np.zeros_like(queries.due))
        yield cases, model.play(queries, k, names, updates)[0]


def play_own(model: Recommender, split: Split, k: int, policy: Policy) -> Lists:
    """As `play_built_in`, and holds the model to the comparison's repeat and fill policy."""
    log = split.replay.log
    caller = _Caller(model, log)
    codes = Vocabulary(list(dict.fromkeys([*split.train.item_ids, *log.item_ids])))
    if policy.fill:
        filler = Trending(repeats=policy.repeats).fit(split.train)
        filler_lists = play_built_in(filler, split.replay, k)
    identity = np.arange(len(log.item_ids)), np.arange(len(log.contexts))
    for cases, updates, queries in split.replay.steps(*identity):
        lists = np.full((len(queries.due), k), -1, np.int32)
        trending = next(filler_lists)[1] if policy.fill else lists.copy()
        for at, due in enumerate(queries.due):
            caller.learn(updates, queries.due[at - 1] if at else 0, due)
            events = queries.events[queries.bounds[at] : queries.bounds[at + 1]]
            seen = set() if policy.repeats else {log.item_ids[item] for item in events["item"]}
            texts = map(id_text, caller.ask(events, queries.session[at], k + len(seen)))
            found = [_code(codes, text) for text in texts if text not in seen]
            best = list(dict.fromkeys(found + trending[at].tolist()))[:k]
            lists[at, : len(best)] = best
        yield cases, lists


def _code(codes: Vocabulary, text: str) -> int:
    code = codes.find(text)
    return codes.add(text) if code is None else code


class _Caller:
    def __init__(self, model: Recommender, log: Clicks) -> None:
        self._log, self._ids = log, as_given(list(log.item_ids))
        self._recommend = _lenient(model.recommend)
        learns = not is_frozen(model)
        self._observe = _lenient(getattr(model, "observe", None) if learns else None)
        self._report_dwell = _lenient(getattr(model, "report_dwell", None) if learns else None)

    def learn(self, updates: Updates, begin: int, end: int) -> None:
        for at in range(begin, end):
            item, context, time, dwell = updates.events[at].tolist()
            click = self._log.session_ids[updates.session[at]], self._ids[item]
            if updates.dwell_only[at]:
                self._report_dwell(*click, dwell, time=time)
            else:
                self._observe(*click, time=time, context=self._log.contexts[context])

    def ask(self, events: Rows, session: int, k: int) -> list[Id]:
        items, contexts, times, stays = zip(*events.tolist(), strict=True)
        gaps = [*np.diff(times).tolist(), math.nan]
        dwell = [gap if stay < 0 else stay for gap, stay in zip(gaps, stays, strict=True)]
        top = self._recommend(
            [self._ids[item] for item in items],
            k=k,
            times=list(times),
            dwell=[None if math.isnan(stay) else stay for stay in dwell],
            session=self._log.session_ids[session],
            context=self._log.contexts[contexts[-1]],
        )
        return list(top if callable(getattr(top, "items", list)) else top.items)


def _lenient(method: Callable[..., Any] | None) -> Callable[..., Any]:
    """The method, ignoring keywords that it does not take. For None, one that does nothing."""
    if method is None:
        return lambda *values, **named: None
    taken = inspect.signature(method).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values()):
        return method
    return lambda *values, **named: method(*values, **{n: named[n] for n in named if n in taken})
