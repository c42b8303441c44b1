"""The ASGI application. Every request is checked and counted here.

The routes that carry a site's traffic are answered here too, since a framework's routing and
parsing would cost as much as the recommendation. The others go on to Litestar.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from time import perf_counter
from typing import Any
from urllib.parse import unquote_plus

import msgspec

from nptas.serving.web import problems, schemas
from nptas.serving.web.guard import Access, Guard, Headers
from nptas.serving.web.problems import RefusalError
from nptas.serving.web.visitors import Visitors

Message = Any
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
HeaderList = list[tuple[bytes, bytes]]

RECOMMEND = "/v1/recommend"
VISITOR_METHODS = {"/v1/clicks": "POST", "/v1/dwell": "POST", RECOMMEND: "GET, POST"}
OPEN_PATHS = frozenset({"/", "/healthz", "/openapi.json", "/status.css", "/status.js"})

_ALWAYS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_JSON = (b"content-type", b"application/json")
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, PUT, DELETE"),
    (b"access-control-allow-headers", b"authorization, content-type, x-api-key"),
    (b"access-control-max-age", b"7200"),
]
_encode = msgspec.json.Encoder().encode


class Gateway:
    def __init__(self, guard: Guard, visitors: Visitors, management: Callable[..., Any]) -> None:
        self._guard, self._visitors, self._management = guard, visitors, management
        self._posts: dict[str, tuple[Callable[[bytes], Any], Callable[[Any], Awaitable[Any]]]] = {
            "/v1/clicks": (msgspec.json.Decoder(schemas.Clicks).decode, visitors.record),
            "/v1/dwell": (msgspec.json.Decoder(schemas.Dwells).decode, visitors.report_dwell),
            RECOMMEND: (msgspec.json.Decoder(schemas.Question).decode, visitors.recommend),
        }

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        began, path, method = perf_counter(), scope["path"], scope["method"]
        route = path if path in VISITOR_METHODS else "other"
        reply, status, body = [*_ALWAYS], 200, b""
        try:
            if self._is_preflight(scope, reply):
                status = 204
            elif route == "other":
                status = await self._pass_on(scope, receive, send, reply)
                self._visitors.metrics.answered(route, status, perf_counter() - began)
                return
            elif method == "POST":
                decode, handle = self._posts[path]
                body = _encode(await handle(decode(await read(scope, receive, schemas.BODY_BYTES))))
            elif method == "GET" and path == RECOMMEND:
                items, outcome = await self._visitors.serenade(_query(scope["query_string"]))
                reply.append((b"x-nptas-click", outcome.encode()))
                body = _encode(items)
                # A send wakes Granian's thread. Let the group's other queries run first.
                await asyncio.sleep(0)
            else:
                reply.append((b"allow", VISITOR_METHODS[path].encode()))
                raise RefusalError(405, f"{path} takes {VISITOR_METHODS[path]}")
        except problems.EXPECTED as error:
            status, headers, body = problems.answer_to(error)
            reply += [(name.encode(), value.encode()) for name, value in headers.items()]
        reply.append(_JSON)
        await send({"type": "http.response.start", "status": status, "headers": reply})
        await send({"type": "http.response.body", "body": body})
        self._visitors.metrics.answered(route, status, perf_counter() - began)

    def _is_preflight(self, scope: Message, reply: HeaderList) -> bool:
        """Also refuses what the guard does not let in, and adds the CORS headers."""
        if (path := scope["path"]) in OPEN_PATHS:
            return False
        headers: Headers = dict(scope["headers"])
        access = Access.CLIENT if path in VISITOR_METHODS else Access.ADMIN
        if (origin := self._guard.allowed_origin(headers, access)) is None:
            self._guard.check_page(headers)
        else:
            reply.append((b"access-control-allow-origin", origin))
            reply.append((b"access-control-expose-headers", b"x-nptas-click, retry-after"))
            if scope["method"] == "OPTIONS":
                reply += _PREFLIGHT
                return True
        self._guard.check_key(headers, scope["query_string"], access)
        return False

    async def _pass_on(self, scope: Message, receive: Receive, send: Send, more: HeaderList) -> int:
        status = 500

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *more]
            await send(message)

        await self._management(scope, receive, send_with_headers)
        return status


def check_length(scope: Message, limit: int) -> None:
    """Refuse a body that is announced as too long, without waiting for it."""
    for name, value in scope["headers"]:
        if name == b"content-length" and value.isdigit() and int(value) > limit:
            raise _too_long(limit)


def _too_long(limit: int) -> RefusalError:
    return RefusalError(413, f"the body has more than {limit:,} bytes")


async def read(scope: Message, receive: Receive, limit: int) -> bytes:
    check_length(scope, limit)
    message = await receive()
    if not message.get("more_body", True) and len(message["body"]) <= limit:
        return bytes(message["body"])
    return b"".join([chunk async for chunk in chunks(receive, limit, message)])


async def chunks(receive: Receive, limit: int, first: Message = None) -> AsyncIterator[bytes]:
    size, message = 0, first or await receive()
    while message["type"] == "http.request":
        size += len(message.get("body", b""))
        if size > limit:
            raise _too_long(limit)
        yield message.get("body", b"")
        if not message.get("more_body"):
            return
        message = await receive()
    raise RefusalError(400, "the body was cut short")


def _query(text: bytes) -> schemas.SerenadeQuery:
    """`urllib.parse.parse_qsl` takes several times as long on a query with nothing to unescape."""
    values = {}
    for pair in text.decode().split("&"):
        name, _, value = pair.partition("=")
        values[name] = unquote_plus(value, errors="strict") if "%" in pair or "+" in pair else value
    return msgspec.convert(values, schemas.SerenadeQuery, strict=False)
