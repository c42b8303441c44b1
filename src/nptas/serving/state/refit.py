"""Refitting in a child process, which holds neither the server's GIL nor its memory afterwards.

The child reads a snapshot from its input and writes a recipe to its output.
"""

import asyncio
import os
import sys
from contextlib import suppress

from msgspec.structs import replace

from nptas.errors import NptasError
from nptas.models import registry
from nptas.serving.state import events, recipes, snapshots
from nptas.serving.state.events import Recipe
from nptas.serving.state.journal import Journal

_NICENESS = 10
_COMMAND = (
    f"import os; hasattr(os, 'nice') and os.nice({_NICENESS}); import {__name__} as m; m.main()"
)


def lower_priority() -> None:
    """Of the calling thread. Only Linux keeps one for each."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


async def in_child_process(journal: Journal) -> Recipe:
    file = await asyncio.to_thread(journal.open_snapshot)
    if file is None:
        raise NptasError(f"{journal.name} has no snapshot")
    with file:
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-c", _COMMAND, stdin=file, stdout=pipe, stderr=pipe
        )
    try:
        output, errors = await child.communicate()
    finally:
        with suppress(ProcessLookupError):
            child.kill()
    if child.returncode != 0:
        last_lines = errors.decode(errors="replace").strip().splitlines()[-1:]
        raise NptasError(f"cannot refit: {''.join(last_lines) or f'exit {child.returncode}'}")
    (recipe,) = events.decode(output)
    assert isinstance(recipe, Recipe)
    return recipe


def main() -> None:
    old, held, _ = snapshots.read_from(sys.stdin.buffer, "the snapshot")
    model = registry.create(old.model, **old.given).fit(held.as_log())
    new = recipes.recipe_of(model.snapshot())
    if old.params.get("ranker") and old.weights and not new.weights:
        # Too few clicks to learn a ranker from. The old one stays, with the scales it learned at.
        new = replace(old, made=new.made)
    sys.stdout.buffer.write(events.encode([replace(new, replaces=old.made)]))
