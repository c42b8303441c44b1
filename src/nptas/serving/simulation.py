"""Simulated visitors for `nptas demo --serve`. They come at the pace of the simulated site."""

import asyncio
import time
from contextlib import closing, suppress
from dataclasses import replace
from http.client import HTTPConnection
from typing import Any

import msgspec
import numpy as np

from nptas.clicks.ids import Id
from nptas.clicks.log import Clicks
from nptas.clicks.simulator import START, simulate
from nptas.serving.server import Address
from nptas.serving.web.schemas import Click, Question

_NOON = START + 43_200.0
_DAY_IN_RUSH_HOURS = 4
_PLACEMENTS = {"below-article": 10, "sidebar": 4}  # and the length of their lists


class Simulation:
    """A news site at which it is now noon, with `sessions` visits in its busiest hours."""

    def __init__(self, sessions: int, seed: int) -> None:
        day, shift = simulate(_DAY_IN_RUSH_HOURS * sessions, days=1, seed=seed), time.time() - _NOON
        catalog = {
            item: msgspec.structs.replace(entry, published=(entry.published or START) + shift)
            for item, entry in day.catalog.items()
        }
        day = replace(day, time=day.time + shift, catalog=catalog)
        noon = max(1, int(np.searchsorted(day.time, _NOON + shift)))
        self.morning: Clicks = day.take(slice(0, noon))
        self._afternoon = day.take(slice(noon, None))

    async def play(self, address: Address) -> None:
        shown: dict[str, list[Id]] = {}
        delay = None  # by which the start of the server has put the afternoon off
        for session, item, when, _, context in self._afternoon:
            delay = time.time() - when if delay is None else delay
            await asyncio.sleep(when + delay - time.time())
            tag = list(_PLACEMENTS)[ord(session[-1]) % len(_PLACEMENTS)]
            followed = tag if item in shown.get(session, ()) else None
            click = Click(session, item, context=dict(context), tag=followed)
            question = Question(session, k=_PLACEMENTS[tag], tag=tag)
            with suppress(OSError):  # the server is starting or stopping
                await asyncio.to_thread(_post, address, "/v1/clicks", click)
                answer = await asyncio.to_thread(_post, address, "/v1/recommend", question)
                shown[session] = answer.get("items", [])


def _post(address: Address, path: str, body: object) -> Any:
    with closing(HTTPConnection(address.ip, address.port, timeout=2)) as connection:
        connection.request("POST", path, msgspec.json.encode(body))
        return msgspec.json.decode(connection.getresponse().read())
