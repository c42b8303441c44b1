"""Keys and origins."""

import pytest
from serving.programs import nptas_command

from nptas.errors import NptasError
from nptas.serving.web.guard import Guard

SITE, OTHER = "https://news.example", "https://other.example"
CLICK = {"session": "s", "item": 1}
CLIENT_ROUTES = [
    ("POST", "/v1/clicks", CLICK),
    ("POST", "/v1/dwell", CLICK | {"dwell": 1}),
    ("POST", "/v1/recommend", {"session": "s"}),
    ("GET", "/v1/recommend?session_id=s&item_id=1&user_consent=true", None),
]
ADMIN_ROUTES = [
    ("PUT", "/v1/items", {"id": 1}),
    ("GET", "/v1/sessions/s", None),
    ("GET", "/v1//sessions/s/", None),
    ("DELETE", "/v1/sessions/nobody", None),
    ("GET", "/v1/model", None),
    ("PUT", "/v1/model", None),
    ("GET", "/v1/status", None),
    ("GET", "/metrics", None),
]


@pytest.fixture(scope="module")
def keyless(serve_for_module):
    return serve_for_module("--allow-origin", "HTTPS://News.example:443/", "--state", "keyless")


def statuses(server, routes, headers):
    return {
        server.request(method, path, json=body, headers=headers).status_code
        for method, path, body in routes
    }


def test_each_key_opens_its_own_routes(serve):
    server = serve("--client-key", "visitor", "--admin-key", "editor")
    for wrong in {}, {"authorization": "Bearer guess"}, {"x-api-key": "visito"}:
        assert statuses(server, CLIENT_ROUTES + ADMIN_ROUTES, wrong) == {401}
    for client in {"authorization": "Bearer visitor"}, {"x-api-key": "visitor"}:
        assert statuses(server, CLIENT_ROUTES, client) == {200}
        assert statuses(server, ADMIN_ROUTES, client) == {403}
    admin = {"authorization": "Bearer editor", "host": "recommend.example"}
    assert statuses(server, CLIENT_ROUTES + ADMIN_ROUTES, admin).isdisjoint({401, 403})
    assert server.serenade("s", 1, key="visitor").status_code == 200
    assert server.get("/metrics?key=editor").status_code == 401
    assert statuses(server, [("GET", path, None) for path in ("/", "/healthz")], {}) == {200}


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": OTHER},
        {"origin": "null"},
        {"origin": OTHER, "sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "cross-site"},  # an image or a link
        {"sec-fetch-site": "same-site"},
        {"host": "other.example", "sec-fetch-site": "same-origin"},  # a name rebound to loopback
    ],
)
def test_a_page_on_another_origin_cannot_write(keyless, headers):
    position = keyless.metric("journal_position")
    assert statuses(keyless, CLIENT_ROUTES + ADMIN_ROUTES, headers) == {403}
    assert keyless.metric("journal_position") == position


def test_an_allowed_origin_may_record_but_not_manage(keyless):
    headers = {"origin": SITE, "sec-fetch-site": "cross-site"}
    preflight = keyless.options("/v1/clicks", headers=headers)
    assert preflight.status_code == 204
    assert preflight.headers["access-control-allow-origin"] == SITE
    assert statuses(keyless, CLIENT_ROUTES, headers) == {200}
    assert statuses(keyless, ADMIN_ROUTES, headers) == {403}


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "example.com", ""])
@pytest.mark.parametrize("keys", [(None, None), ("a", None), (None, "b"), ("a", "a"), ("", "b")])
def test_another_address_needs_two_keys(host, keys):
    with pytest.raises(NptasError, match="key"):
        Guard(host, *keys, ())


def test_a_port_or_state_in_use_is_refused(keyless, tmp_path):
    taken = nptas_command("serve", "--port", keyless.base_url.port, "--state", tmp_path)
    assert taken.stderr.startswith("error: cannot listen")
    taken = nptas_command("serve", "--port", 0, "--state", keyless.state.with_name("keyless"))
    assert taken.stderr.startswith("error: another server is using")
