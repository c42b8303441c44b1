"""The OpenAPI description, made of the same types that check the requests."""

from typing import Any, NamedTuple

import msgspec

from nptas.serving.web import schemas
from nptas.serving.web.gateway import OPEN_PATHS, VISITOR_METHODS
from nptas.serving.web.status import Status


class _Operation(NamedTuple):
    summary: str
    answer: Any
    body: Any = None


_SESSION = "/v1/sessions/{id}"
_OPERATIONS = {
    "post /v1/clicks": _Operation("Record clicks", schemas.Recorded, schemas.Clicks),
    "post /v1/dwell": _Operation("Report dwell times", schemas.Updated, schemas.Dwells),
    "post /v1/recommend": _Operation("Recommend", schemas.Answer, schemas.Question),
    "get /v1/recommend": _Operation("Record a click and recommend, as Serenade", list[str | int]),
    "put /v1/items": _Operation("Update the catalogue", schemas.Updated, schemas.CatalogEntries),
    f"get {_SESSION}": _Operation("Read a session", schemas.Session),
    f"delete {_SESSION}": _Operation("Forget a session", schemas.Forgotten),
    "get /v1/model": _Operation("Describe the model", schemas.ModelInfo),
    "put /v1/model": _Operation("Take a model file's parameters and weights", schemas.ModelInfo),
    "post /v1/refit": _Operation("Refit on the clicks held", schemas.ModelInfo),
    "get /v1/status": _Operation("The figures on the status page", Status),
    "get /healthz": _Operation("Whether lists are served", schemas.Health),
    "get /metrics": _Operation("Prometheus metrics", str),
}


def description() -> dict[str, Any]:
    types = [schemas.Problem, schemas.SerenadeQuery, schemas.Text]
    types += [kind for _, *kinds in _OPERATIONS.values() for kind in kinds if kind is not None]
    found, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )

    def content(kind: Any) -> dict[str, Any]:
        media_type = "text/plain" if kind is str else "application/json"
        return {"content": {media_type: {"schema": found[types.index(kind)]}}}

    paths: dict[str, Any] = {}
    for name, (summary, answer, body) in _OPERATIONS.items():
        method, path = name.split()
        responses = {
            "200": {"description": "Done", **content(answer)},
            "4XX": {"description": "Refused, with the reason", **content(schemas.Problem)},
            "503": {"description": "The journal is unavailable", **content(schemas.Problem)},
        }
        operation: dict[str, Any] = {"summary": summary, "responses": responses}
        if body is not None:
            operation["requestBody"] = {"required": True, **content(body)}
        if path not in OPEN_PATHS:
            keys = ["adminKey", "clientKey"] if path in VISITOR_METHODS else ["adminKey"]
            operation["security"] = [{key: []} for key in keys]
        paths.setdefault(path, {})[method] = operation
    _add_details(paths, components.pop("SerenadeQuery"), found[types.index(schemas.Text)])
    bearer = {"type": "http", "scheme": "bearer"}
    return {
        "openapi": "3.1.0",
        "info": {"title": "nptas", "version": "1"},
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"clientKey": bearer, "adminKey": bearer},
        },
    }


def _add_details(paths: dict[str, Any], query: dict[str, Any], text: dict[str, Any]) -> None:
    serenade = paths["/v1/recommend"]["get"]
    serenade["parameters"] = [
        {
            "name": name,
            "in": "query",
            "required": name in query["required"],
            "schema": schema.get("anyOf", [schema])[0],  # a URL has no null
        }
        for name, schema in query["properties"].items()
    ]
    outcomes = {"type": "string", "enum": ["stored", "duplicate", "refused", "not-stored"]}
    serenade["responses"]["200"]["headers"] = {"X-Nptas-Click": {"schema": outcomes}}
    paths[_SESSION]["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": text}]
    responses = paths[_SESSION]["delete"]["responses"]
    responses["202"] = responses["200"] | {"description": "Forgotten, and still being erased"}
    file = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
    paths["/v1/model"]["put"]["requestBody"] = {"required": True, "content": file}
