"""The work between requests: snapshots, rebuilding the model for a new recipe, and refits."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from nptas.errors import NptasError
from nptas.serving.state import recipes, refit
from nptas.serving.state.events import Recipe
from nptas.serving.state.journal import JournalError
from nptas.serving.state.machine import teach
from nptas.serving.state.replica import Replica, log

Result = TypeVar("Result")

_SNAPSHOT_EVENTS = 500_000  # a restart replays no more than about this many
_REFIT_CLICKS = 1000  # fewer new clicks are not worth a refit
_YOUNG_REFIT_SECONDS = 300.0  # a state that has doubled does not wait for the usual interval
_RETRY_SECONDS = 5.0
_TURN = 0.25
_TAPE_STEP = 100


class Upkeep:
    def __init__(self, replica: Replica, snapshot_every: float, refit_every: float) -> None:
        self._replica = replica
        self._snapshot_every, self._refit_every = snapshot_every, refit_every
        self.jobs: Counter[tuple[str, str]] = Counter()  # by job and outcome
        self._asked: asyncio.Task[None] | None = None
        self._refitting = asyncio.Lock()
        self._rest_until = 0.0
        self._erased = replica.state.trimmed
        self._unfinished = False
        self._background = ThreadPoolExecutor(1, "upkeep", refit.lower_priority)

    async def run(self) -> None:
        await asyncio.gather(
            self._rebuild_when_due(), self._save_when_due(), self._refit_when_due()
        )

    def is_busy(self) -> bool:
        return self._refitting.locked() or self._replica.maintenance.locked()

    async def snapshot(self) -> None:
        """Save all that has been applied so far, and trim the journal. Callers share the work."""
        if self._asked is None:
            self._asked = asyncio.create_task(self._snapshot())
            self._asked.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._asked)

    async def swap(self, recipe: Recipe) -> None:
        """Have every replica take up a recipe. Done when this one has."""
        await self._replica.write([recipes.keeping_bounds(recipe, self._replica.state.recipe)])
        await self._rebuild()

    async def refit(self) -> None:
        async with self._refitting:
            try:
                await self.snapshot()
                await self.swap(await refit.in_child_process(self._replica.journal))
            except (NptasError, OSError):
                self.jobs["refit", "failed"] += 1
                raise
            self.jobs["refit", "done"] += 1

    async def _snapshot(self) -> None:
        replica = self._replica
        await asyncio.sleep(self._rest_until - time.monotonic())
        async with replica.maintenance:
            self._asked, self._unfinished = None, True
            state, began = replica.state, time.monotonic()
            try:
                if replica.outdated:
                    raise JournalError(replica.problem or "this replica is catching up")
                async with replica.applying:
                    finish, last_forget = state.begin_capture(), state.last_forget
                capture = await self._quietly(finish)
                # A stream of deletions must not keep the server copying.
                self._rest_until = began + min(20 * (time.monotonic() - began), _RETRY_SECONDS)
                position = capture.bookmark.position
                await self._quietly(replica.journal.save, capture)
                # Also for a session forgotten meanwhile, which this save has written once more.
                erase = state.last_forget != self._erased
                await asyncio.to_thread(replica.journal.trim, position, erase)
            except (NptasError, OSError) as error:
                self.jobs["snapshot", "failed"] += 1
                raise JournalError(f"cannot save a snapshot: {error}") from error
            self._erased, self._unfinished = last_forget, False
            state.trimmed = max(state.trimmed, position)
            self.jobs["snapshot", "done"] += 1

    async def _rebuild(self) -> None:
        """The old model answers and learns until the new one has caught up with it."""
        replica = self._replica
        async with replica.maintenance:
            state = replica.state
            if state.built_from is state.recipe:
                return
            try:
                async with replica.applying:
                    finish = state.begin_capture()
                    tape = state.tape = []
                recipe, held, _ = await self._quietly(finish)
                model = await self._quietly(lambda: recipes.build(recipes.over(recipe, held)))
                done = seen = 0
                while done < len(tape):
                    arrived, seen = (len(tape) - seen if seen else 0), len(tape)
                    step = tape[done : done + arrived + _TAPE_STEP]
                    for event in step:
                        teach(model, event)
                    done += len(step)
                    await asyncio.sleep(0)
                retired, state.model, state.built_from = [state.model], model, recipe
            finally:
                state.tape = None
            await self._quietly(retired.clear)  # freeing a large index takes a while
            self.jobs["rebuild", "done"] += 1

    async def _quietly(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._background, work, *arguments)

    async def _rebuild_when_due(self) -> None:
        while True:
            if self._replica.state.built_from is not self._replica.state.recipe:
                await self._rebuild()
            await asyncio.sleep(_TURN)

    async def _save_when_due(self) -> None:
        trimmed, since, applied = self._replica.state.trimmed, time.monotonic(), 0
        owed_since = math.inf
        while True:
            await asyncio.sleep(_TURN)
            state, now = self._replica.state, time.monotonic()
            if state.trimmed != trimmed:  # by any replica
                trimmed, since, applied = state.trimmed, now, state.applied
            # The replica that was asked to forget erases at once. This is for when it could not.
            owed = self._unfinished or state.last_forget > trimmed
            owed_since = min(owed_since, now) if owed else math.inf
            old = now - since >= self._snapshot_every and state.position > trimmed
            due = old or state.applied - applied >= _SNAPSHOT_EVENTS
            if (
                due or now - owed_since > _RETRY_SECONDS
            ) and not self._replica.maintenance.locked():
                await self._attempt("snapshot", self.snapshot, _RETRY_SECONDS)
                owed_since = math.inf

    async def _refit_when_due(self) -> None:
        not_before = time.time() + min(self._refit_every, _YOUNG_REFIT_SECONDS)
        while self._refit_every < math.inf:
            await asyncio.sleep(_TURN)
            state, now = self._replica.state, time.time()
            doubled = 2 * state.clicks_since_fit >= state.model.store.index.state["clicks"]
            wait = min(self._refit_every, _YOUNG_REFIT_SECONDS if doubled else math.inf)
            due = now >= max(not_before, state.recipe.made + wait)
            if due and state.clicks_since_fit >= _REFIT_CLICKS and not state.model.frozen:
                await self._attempt("refit", self.refit, wait)
                not_before = time.time() + wait

    async def _attempt(self, job: str, work: Callable[[], Any], claim_seconds: float) -> None:
        try:
            if await asyncio.to_thread(self._replica.journal.claim, job, claim_seconds):
                await work()
        except (NptasError, OSError) as error:
            log.error("The %s failed, and will be tried again: %s", job, error)
            await asyncio.sleep(_RETRY_SECONDS)

    async def finish(self) -> None:
        """Leave a snapshot behind, so that the next start has nothing to replay."""
        state = self._replica.state
        if not self._replica.journal.shared and state.position > state.trimmed:
            with suppress(JournalError):  # the journal still has it all
                await self.snapshot()
