"""The routes for a site's editors and operators, on Litestar."""

import asyncio
import tempfile
from importlib.resources import files
from typing import Any
from urllib.parse import unquote

import msgspec
from litestar import Litestar, Request, Response, delete, get, post, put
from litestar.exceptions import HTTPException
from litestar.handlers import HTTPRouteHandler
from msgspec import UNSET

from nptas.clicks.times import parse_time
from nptas.errors import NptasError
from nptas.models import modelfile
from nptas.serving.state import events
from nptas.serving.state.journal import JournalError
from nptas.serving.state.opening import checked_recipe
from nptas.serving.state.replica import log
from nptas.serving.state.upkeep import Upkeep
from nptas.serving.web import gateway, openapi, problems, schemas, sessions, status
from nptas.serving.web.problems import RefusalError
from nptas.serving.web.prometheus import CONTENT_TYPE, Exposition
from nptas.serving.web.visitors import Visitors, text_of

Asked = Request[Any, Any, Any]

_SESSIONS = "/v1/sessions/"
_ERASE_SECONDS = 10.0
_ITEMS_AN_EVENT = 500  # clicks are stored between two events
_PAGE = {
    "/": ("status.html", "text/html"),
    "/status.css": ("status.css", "text/css"),
    "/status.js": ("status.js", "text/javascript"),
}
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"


def create_app(visitors: Visitors, upkeep: Upkeep, simulated: bool) -> Litestar:
    routes = [
        *_content_routes(visitors, upkeep),
        *_model_routes(visitors, upkeep),
        *_watching_routes(visitors, upkeep, simulated),
        *(_static(path, *file) for path, file in _PAGE.items()),
    ]
    handlers: Any = {Exception: _explain}
    return Litestar(routes, exception_handlers=handlers, openapi_config=None, logging_config=None)


def _content_routes(visitors: Visitors, upkeep: Upkeep) -> list[HTTPRouteHandler]:
    replica, decode = visitors.replica, msgspec.json.Decoder(schemas.CatalogEntries).decode

    @put("/v1/items")
    async def put_items(request: Asked) -> schemas.Updated:
        limit = schemas.CATALOG_BODY_BYTES
        body = decode(await gateway.read(request.scope, request.receive, limit))
        entries = body if isinstance(body, list) else [body]
        new, unknown = [], 0
        for begin in range(0, len(entries), _ITEMS_AN_EVENT):
            new.append(events.Items(list(map(_change, entries[begin : begin + _ITEMS_AN_EVENT]))))
            catalog = replica.state.model.store.catalog
            unknown += sum(item not in catalog for item, _ in new[-1].changes)
            if unknown and len(catalog) + unknown > schemas.ITEMS:
                raise RefusalError(409, f"the catalogue holds at most {schemas.ITEMS:,} items")
            await asyncio.sleep(0)
        for event in new:  # only now that all are known to be sound
            await replica.write([event])
        return schemas.Updated(len(entries))

    @get(_SESSIONS + "{id:path}")
    async def get_session(request: Asked) -> schemas.Session:
        await replica.sync()
        items, times, dwell, _ = sessions.clicks_of(replica.state.model, _session_in(request))
        return schemas.Session(items, [round(time, 3) for time in times], dwell)

    @delete(_SESSIONS + "{id:path}", status_code=200)
    async def forget_session(request: Asked) -> Response[schemas.Forgotten]:
        # Even a session that has expired from the index may still be on disk.
        (found,) = await replica.write([events.Forget(_session_in(request))])
        try:
            await asyncio.wait_for(upkeep.snapshot(), _ERASE_SECONDS)
        except (JournalError, TimeoutError):
            return Response(schemas.Forgotten(found, erased=False), status_code=202)
        return Response(schemas.Forgotten(found, erased=True))

    return [put_items, get_session, forget_session]


def _model_routes(visitors: Visitors, upkeep: Upkeep) -> list[HTTPRouteHandler]:
    replica = visitors.replica

    @get("/v1/model")
    async def get_model() -> schemas.ModelInfo:
        await replica.sync()
        return status.model_info(replica.state.model)

    @put("/v1/model")
    async def put_model(request: Asked) -> schemas.ModelInfo:
        gateway.check_length(request.scope, schemas.MODEL_BODY_BYTES)
        with tempfile.TemporaryFile() as file:
            async for chunk in gateway.chunks(request.receive, schemas.MODEL_BODY_BYTES):
                await asyncio.to_thread(file.write, chunk)
            recipe = await asyncio.to_thread(
                lambda: checked_recipe(modelfile.read_from(file, "the body"), "the body")
            )
        await upkeep.swap(recipe)
        return status.model_info(replica.state.model)

    @post("/v1/refit", status_code=200)
    async def refit() -> schemas.ModelInfo:
        await replica.sync()
        if replica.state.model.frozen:
            raise RefusalError(409, "this model is trained offline: PUT a new file to /v1/model")
        if replica.state.model.store.index.state["clicks"] == 0:
            raise RefusalError(409, "there are no clicks to fit on")
        await upkeep.refit()
        return status.model_info(replica.state.model)

    return [get_model, put_model, refit]


def _watching_routes(visitors: Visitors, upkeep: Upkeep, simulated: bool) -> list[HTTPRouteHandler]:
    exposition, description = Exposition(visitors, upkeep), openapi.description()

    @get("/healthz")
    async def health() -> schemas.Health:
        return schemas.Health("ok" if visitors.replica.problem is None else "degraded")

    @get("/metrics")
    async def metrics() -> Response[bytes]:
        return Response(exposition.text(), media_type=CONTENT_TYPE)

    @get("/v1/status")
    async def get_status() -> status.Status:
        return status.of(visitors, simulated)

    @get("/openapi.json")
    async def get_description() -> dict[str, Any]:
        return description

    return [health, metrics, get_status, get_description]


def _static(path: str, name: str, media_type: str) -> HTTPRouteHandler:
    content = (files(__package__) / "page" / name).read_bytes()

    @get(path)
    async def file() -> Response[bytes]:
        return Response(
            content, media_type=media_type, headers={"content-security-policy": _POLICY}
        )

    return file


def _change(entry: schemas.CatalogEntry) -> tuple[str, events.ItemChange]:
    published, expires = (
        parse_time(when) if isinstance(when, float | str) else when
        for when in (entry.published, entry.expires)
    )
    categories = UNSET if entry.categories is UNSET else tuple(map(text_of, entry.categories or ()))
    change = events.ItemChange(entry.title, categories, published, expires, entry.hidden)
    return text_of(entry.id), change


def _session_in(request: Asked) -> str:
    """From the raw path, since the router tidies slashes away."""
    path = request.scope["raw_path"].decode().partition("?")[0]
    if not path.startswith(_SESSIONS) or path == _SESSIONS:
        raise NptasError(f"name a session, as {_SESSIONS}ID")
    return text_of(unquote(path.removeprefix(_SESSIONS), errors="strict"))


def _explain(request: Asked, error: Exception) -> Response[bytes]:
    given = {}
    if isinstance(error, HTTPException):
        given, error = error.headers or {}, RefusalError(error.status_code, error.detail)
    elif not isinstance(error, problems.EXPECTED):
        log.error("Cannot answer %s", request.route_handler, exc_info=error)
        error = RefusalError(500, "the server failed: its log says why")
    code, headers, body = problems.answer_to(error)
    return Response(body, status_code=code, headers=given | headers, media_type="application/json")
