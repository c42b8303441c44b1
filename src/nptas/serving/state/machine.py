"""A model at one position of the journal. The same entries give the same state on any replica."""

from collections.abc import Callable, Iterable

import msgspec

from nptas.clicks.catalog import Item
from nptas.models.base import Model
from nptas.serving.state import events, recipes, snapshots
from nptas.serving.state.events import Click, Dwell, Event, Forget, Items, Recipe
from nptas.serving.state.journal import Journal, JournalError, OutdatedError
from nptas.serving.state.ledger import Ledger
from nptas.serving.state.snapshots import Bookmark, Capture

_ATTEMPTS = 5
_BLANK = Item()


class State:
    def __init__(self, capture: Capture) -> None:
        self.recipe, holdings, bookmark = capture
        self.model = recipes.build(recipes.over(self.recipe, holdings))
        self.built_from = self.recipe  # until the model is rebuilt, it lags behind a new recipe
        self.position = bookmark.position
        self.trimmed = 0
        self.last_forget = 0  # its position
        self.applied = 0  # events
        self.clicks_since_fit = bookmark.clicks_since_fit
        self.tape: list[Event] | None = None  # what a model under construction has yet to learn
        self._ledger = Ledger(bookmark.ledger)

    def apply(self, event: Event) -> bool:
        """Take in an event of the next entry. Returns whether it had an effect."""
        self.applied += 1
        if isinstance(event, Click):
            if event.event_id is not None and not self._ledger.admit(event.session, event.event_id):
                return False
            self.clicks_since_fit += 1
        elif isinstance(event, Forget):
            self.last_forget = self.position + 1
        elif isinstance(event, Recipe):
            if event.replaces not in (None, self.recipe.made):
                return False
            self.recipe, self.clicks_since_fit = event, 0
            return True
        if self.tape is not None:
            self.tape.append(event)
        return teach(self.model, event)

    def catch_up(self, entries: Iterable[bytes]) -> None:
        for entry in entries:
            for event in events.decode(entry):
                self.apply(event)
            self.position += 1

    def capture(self) -> Capture:
        return self.begin_capture()()

    def begin_capture(self) -> Callable[[], Capture]:
        """Call between entries. The result takes its time, while later entries are applied."""
        ledger = self._ledger.digests()
        bookmark = Bookmark(self.position, self.recipe.made, self.clicks_since_fit, ledger)
        recipe, copy = self.recipe, self.model.store.begin_copy()
        return lambda: Capture(recipe, copy(), bookmark)

    def rebuild(self) -> None:
        """Bring the model into line with the recipe, while nothing else uses the state."""
        if self.built_from is not self.recipe:
            self.model = recipes.build(recipes.over(self.recipe, self.model.store.holdings()))
            self.built_from = self.recipe


def teach(model: Model, event: Event) -> bool:
    if isinstance(event, Click):
        model.observe(event.session, event.item, event.time, event.dwell, event.context)
    elif isinstance(event, Dwell):
        return model.report_dwell(event.session, event.item, event.dwell, event.time)
    elif isinstance(event, Forget):
        return model.forget(event.session)
    elif isinstance(event, Items):
        catalog, changed = model.store.catalog, dict[str, Item]()
        for item, change in event.changes:
            fields = msgspec.structs.asdict(change).items()
            changed[item] = msgspec.structs.replace(
                changed.get(item) or catalog.get(item, _BLANK),
                **{name: value for name, value in fields if value is not msgspec.UNSET},
            )
        model.update_catalog(changed)
    return True


def recover(journal: Journal, seed: Callable[[], Capture] | None = None) -> State:
    """The state at the journal's end. An empty journal begins with `seed`."""
    for attempt in range(1, _ATTEMPTS + 1):
        journal.attach()
        if (file := journal.open_snapshot()) is None:
            if seed is None:
                break
            journal.seed(seed())
            continue
        with file:
            state = State(snapshots.read_from(file, f"the snapshot in {journal.name}"))
        try:
            _replay(journal, state)
        except OutdatedError:  # another server may have saved a later snapshot meanwhile
            if attempt == _ATTEMPTS:
                raise
        else:
            return state
    raise JournalError(f"{journal.name} holds no server's state")


def _replay(journal: Journal, state: State) -> None:
    snapshot_position, at_end = state.position, False
    while not at_end:
        entries, at_end, state.trimmed = journal.exchange(state.position)
        try:
            state.catch_up(entries)
        except msgspec.DecodeError as error:
            where = f"entry {state.position + 1} of the journal in {journal.name}"
            raise JournalError(f"{where} is damaged ({error})") from error
    if state.trimmed < snapshot_position:  # a crash came before the trim, which may owe an erasure
        state.last_forget = max(state.last_forget, snapshot_position)
