"""What a site's pages ask for: recording clicks, and lists."""

import time
from collections.abc import Iterable
from typing import Any

from nptas.clicks.ids import Id, as_given
from nptas.clicks.times import parse_time
from nptas.errors import NptasError
from nptas.models.base import Model
from nptas.models.explanation import title_of
from nptas.models.requests import Filters
from nptas.models.store import Context
from nptas.serving.state import events
from nptas.serving.state.journal import JournalError
from nptas.serving.state.replica import Replica
from nptas.serving.web import schemas, sessions
from nptas.serving.web.metrics import Metrics
from nptas.serving.web.newcomers import Newcomers, withheld
from nptas.serving.web.problems import RefusalError
from nptas.serving.web.schemas import Answer, Question, Reason, Recorded, SerenadeQuery, Updated

_CLOCK_SLACK = 5.0  # seconds by which a client's clock may be ahead


class Visitors:
    def __init__(self, replica: Replica, new_share: float) -> None:
        self.replica, self.metrics = replica, Metrics()
        self._newcomers = Newcomers(new_share)
        self._state = replica.state
        self._note_catalog()
        replica.on_event = self._on_event

    async def record(self, body: schemas.Click | list[schemas.Click]) -> Recorded:
        """All of a batch is stored, or none of it."""
        clicks = body if isinstance(body, list) else [body]
        now, contexts = time.time(), set[Any]()
        new = [
            events.Click(
                text_of(click.session),
                text_of(click.item),
                now if click.time is None else _believable(click.time, now),
                click.dwell,
                click.context and self._bounded(click.context, contexts),
                None if click.event_id is None else text_of(click.event_id),
            )
            for click in clicks
        ]
        outcomes = await self._store(new) if new else []
        for click, counted in zip(clicks, outcomes, strict=True):
            if click.tag and counted:
                self.metrics.tagged(click.tag).clicks += 1
        return Recorded(sum(outcomes), outcomes.count(False))

    async def report_dwell(self, body: schemas.Dwell | list[schemas.Dwell]) -> Updated:
        now = time.time()
        new = [
            events.Dwell(
                text_of(report.session),
                text_of(report.item),
                report.dwell,
                None if report.time is None else _believable(report.time, now),
            )
            for report in (body if isinstance(body, list) else [body])
        ]
        return Updated(sum(await self.replica.write(new)) if new else 0)

    async def recommend(self, question: Question) -> Answer:
        if question.items is None:
            if question.session is None:
                raise NptasError('give a "session", or the "items" that were clicked')
            if question.times or question.dwell:
                raise NptasError('"times" and "dwell" go with "items"')
        await self.replica.sync()
        session = None if question.session is None else text_of(question.session)
        answer = self.answer(question, session)
        self.metrics.served(session, answer.items, question.tag)
        return answer

    async def serenade(self, query: SerenadeQuery) -> tuple[list[Id], str]:
        """The list, and what became of the click."""
        session, outcome = None, "not-stored"
        question = Question(items=[query.item_id], k=query.k)
        if not query.user_consent:
            await self.replica.sync()
        elif not (session := query.session_id):
            raise NptasError("session_id is needed, unless user_consent is false")
        else:
            click = events.Click(session, query.item_id, time.time(), event_id=query.event_id)
            try:
                (counted,) = await self._store([click])
            except (JournalError, RefusalError):
                earlier = sessions.clicks_of(self.replica.state.model, session).items
                question.items, outcome = [*earlier, query.item_id], "refused"
            else:
                question.items, outcome = None, "stored" if counted else "duplicate"
                if query.click_tag and counted:
                    self.metrics.tagged(query.click_tag).clicks += 1
        items = self.answer(question, session).items
        if items and type(items[0]) is str:  # not every id is a number
            items = _each_as_given(items)
        self.metrics.served(session, items, query.tag)
        return items, outcome

    def answer(self, question: Question, session: str | None) -> Answer:
        state, now = self.replica.state, time.time()
        model, k = state.model, question.k
        filters = _filters(model, question, now)
        if question.items is None and not (question.explain or question.context):
            assert session is not None
            top = model.recommend_for(session, k, **filters)
            answer = Answer(top.items, top.scores)
        else:
            answer = _answer_in_full(model, question, session, filters, now)
        if state is not self._state:
            self._state = state
            self._note_catalog()
        if new := self._newcomers.pick(model.store, question, now):
            _give_last_slots(answer, new, k, model)
        return answer

    async def _store(self, clicks: list[events.Click]) -> list[bool]:
        store, metrics = self.replica.state.model.store, self.metrics
        try:
            if len(store.items) >= schemas.ITEMS and any(
                store.items.find(c.item) is None and c.item not in store.catalog for c in clicks
            ):
                raise RefusalError(409, "the index is full of items: add new ones to the catalogue")
            outcomes = await self.replica.write(clicks)
        except NptasError:
            metrics.refused += len(clicks)
            raise
        recorded = sum(outcomes)
        metrics.recorded += recorded
        metrics.duplicates += len(outcomes) - recorded
        return outcomes

    def _bounded(self, context: events.ContextValues, new: set[Any]) -> events.ContextValues | None:
        """The context, unless it would be one too many. `new` collects those of one batch."""
        store = self.replica.state.model.store
        if not store.has_context(context) and (values := frozenset(context.items())) not in new:
            if len(store.contexts) + len(new) >= schemas.CONTEXTS:
                self.metrics.contexts_dropped += 1
                return None
            new.add(values)
        return context

    def _note_catalog(self) -> None:
        store = self.replica.state.model.store
        self._newcomers.consider(store, store.catalog, time.time())

    def _on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Click):
            self.metrics.clicked(event.session, event.item)
        elif isinstance(event, events.Forget):
            self.metrics.forget(event.session)
        elif isinstance(event, events.Items):
            items = (item for item, _ in event.changes)
            self._newcomers.consider(self.replica.state.model.store, items, time.time())


def text_of(value: str | int) -> str:
    text = str(value)
    if len(text) > schemas.ID_LENGTH:
        raise NptasError(f"an id has at most {schemas.ID_LENGTH} characters")
    return text


def _each_as_given(ids: Iterable[Id]) -> list[Id]:
    """Numeric ids as numbers, whatever the others are."""
    return [as_given([str(id_)])[0] for id_ in ids]


def _believable(given: float | str, now: float) -> float:
    """A click from the future would outweigh all that really happens until then."""
    when = parse_time(given)
    return when if 0 <= when <= now + _CLOCK_SLACK else now


def _filters(model: Model, question: Question, now: float) -> Filters:
    """Only those that apply, since a query without any is quicker."""
    filters: Filters = {}
    if question.exclude:
        filters["exclude"] = question.exclude
    if question.only is not None:
        filters["only"] = question.only
    if question.categories is not None:
        filters["categories"] = question.categories
    if question.max_age is not None:
        filters["max_age"] = question.max_age
    # The index's clock stands still between clicks, but items expire regardless.
    if question.max_age is not None or model.store.index.state["any_expiry"]:
        filters["now"] = now
    return filters


def _answer_in_full(
    model: Model, question: Question, session: str | None, filters: Filters, now: float
) -> Answer:
    given: dict[str, Any] = {"times": question.times, "dwell": question.dwell, "session": session}
    items = question.items
    context: Context | None = question.context
    if items is None:
        assert session is not None
        items, given["times"], given["dwell"], recorded = sessions.clicks_of(model, session)
        context = context or recorded
    if not question.explain:
        top = model.recommend(items, question.k, context=context, **given, **filters)
        return Answer(top.items, top.scores)
    # The explanation's neighbors are other visitors' sessions, so they are not passed on.
    found = model.explain(items, question.k, context=context, **given, **filters)
    store = model.store
    # A reason may name an item that the session shares with its neighbors.
    secret = [
        f"with {title_of(store, item) or item}"
        for item in {neighbor.anchor for neighbor in found.neighbors}
        if withheld(store.catalog.get(str(item)), now)
    ]
    reasons = [Reason(r.item, r.title, r.score, r.why) for r in found.reasons]
    for reason in reasons:
        if any(name in reason.why for name in secret):
            reason.why = "in similar sessions"
    return Answer(found.items, found.scores, reasons)


def _give_last_slots(answer: Answer, new: list[str], k: int, model: Model) -> None:
    kept, known = k - len(new), model.store.items.ids
    ids: list[Id] = list(new) if known and type(known[0]) is str else _each_as_given(new)
    answer.items = answer.items[:kept] + ids
    answer.scores = answer.scores[:kept] + [0.0] * len(new)
    if answer.reasons is not None:
        why = "new, and not clicked yet"
        answer.reasons[kept:] = [Reason(id_, title_of(model.store, id_), 0.0, why) for id_ in ids]
