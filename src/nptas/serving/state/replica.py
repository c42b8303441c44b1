"""Keeps a state in step with the journal: events are written in groups, and then applied."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import NamedTuple

from nptas.errors import NptasError
from nptas.serving.state import events
from nptas.serving.state.events import Event, Forget
from nptas.serving.state.journal import Journal, JournalError, OutdatedError, Page
from nptas.serving.state.machine import State, recover
from nptas.serving.state.snapshots import Capture

log = logging.getLogger("nptas")

PATIENCE = 3.0  # seconds; a journal that takes longer counts as down
_READERS_PATIENCE = 1.0
_POLL = 0.1
_TURN = 0.005  # seconds of applying events, after which other requests get theirs


class _Writer(NamedTuple):
    events: Sequence[Event]
    outcomes: asyncio.Future[list[bool]]


class Replica:
    """Used from one event loop, on which `run` is running."""

    def __init__(self, journal: Journal, state: State) -> None:
        self.journal, self.state = journal, state
        self.problem: str | None = None  # why the journal could not be used the last time
        self.outdated = False
        self.on_event: Callable[[Event], None] = lambda event: None  # each one that had an effect
        self.applying = asyncio.Lock()  # whoever holds it sees the state between two entries
        self.maintenance = asyncio.Lock()  # held to save, rebuild or replace the state
        self._waiting: list[_Writer] = []
        self._in_flight: list[_Writer] = []
        self._readers: asyncio.Event | None = None
        self._overdue = False
        self._wake = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, "journal")

    def write(self, new: Sequence[Event]) -> asyncio.Future[list[bool]]:
        """Done once the events are durable and applied, with whether each had an effect."""
        # A folder is worth trying at once; a shared journal is polled until it is back.
        if self.problem is not None and (self._overdue or self.journal.shared):
            raise JournalError(self.problem)
        outcomes = asyncio.get_running_loop().create_future()
        self._waiting.append(_Writer(new, outcomes))
        self._wake.set()
        return outcomes

    async def sync(self) -> None:
        """Wait for all that other replicas have acknowledged, unless the journal is down."""
        if self.journal.shared and self.problem is None:
            if self._readers is None:
                self._readers = asyncio.Event()
                asyncio.get_running_loop().call_later(_READERS_PATIENCE, self._readers.set)
                self._wake.set()
            await self._readers.wait()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            poll = loop.call_later(_POLL, self._wake.set) if self.journal.shared else None
            await self._wake.wait()
            self._wake.clear()
            if poll is not None:
                poll.cancel()
            self._in_flight, self._waiting = self._waiting, []
            readers, self._readers = self._readers, None
            try:
                await self._round()
            except (NptasError, OSError) as error:
                self._refuse(str(error))
            self._overdue = False
            if readers is not None:
                readers.set()

    async def _round(self) -> None:
        """Apply the journal's new entries, and last the one that the waiting writers make up."""
        while True:
            if self.outdated:
                await self._reload()
            group = [event for writer in self._in_flight for event in writer.events]
            try:
                page = await self._exchange(group)
            except OutdatedError:
                self.outdated = True
                continue
            outcomes = await self._apply(page)
            if page.at_end:
                break
        if self.problem is not None and (group or self.journal.shared):
            log.warning("The journal is back.")
            self.problem = None
        begin = 0
        for writer in self._in_flight:
            if not writer.outcomes.done():
                writer.outcomes.set_result(outcomes[begin : begin + len(writer.events)])
            begin += len(writer.events)
        self._in_flight = []

    async def _exchange(self, group: list[Event]) -> Page:
        loop = asyncio.get_running_loop()
        entry = events.encode(group) if group else None
        forgets = Forget in map(type, group)
        watchdog = loop.call_later(PATIENCE, self._give_up, "the journal does not answer")
        try:
            arguments = self.state.position, entry, forgets
            return await loop.run_in_executor(self._thread, self.journal.exchange, *arguments)
        finally:
            watchdog.cancel()

    async def _apply(self, page: Page) -> list[bool]:
        """Returns the outcomes of the last entry."""
        state, outcomes, turn_ends = self.state, list[bool](), perf_counter() + _TURN
        state.trimmed = max(state.trimmed, page.trimmed)
        async with self.applying:
            for entry in page.entries:
                outcomes = []
                for event in events.decode(entry):
                    outcomes.append(state.apply(event))
                    if outcomes[-1]:
                        self.on_event(event)
                    if perf_counter() > turn_ends:
                        await asyncio.sleep(0)
                        turn_ends = perf_counter() + _TURN
                state.position += 1
        return outcomes

    async def _reload(self) -> None:
        def from_memory() -> Capture:
            log.warning("%s is empty: filling it from this replica's memory.", self.journal.name)
            capture = self.state.capture()
            capture.bookmark.position = 0
            return capture

        loop = asyncio.get_running_loop()
        watchdog = loop.call_later(PATIENCE, self._give_up, "this replica is catching up")
        try:
            async with self.maintenance:
                self.state = await asyncio.to_thread(recover, self.journal, from_memory)
                self.outdated = False
        finally:
            watchdog.cancel()

    def _give_up(self, problem: str) -> None:
        self._overdue = True
        self._refuse(problem)

    def _refuse(self, problem: str) -> None:
        if problem != self.problem:
            log.error("Clicks are refused: %s", problem)
        self.problem = problem
        refused, self._in_flight, self._waiting = self._in_flight + self._waiting, [], []
        for writer in refused:
            if not writer.outcomes.done():
                writer.outcomes.set_exception(JournalError(problem))
