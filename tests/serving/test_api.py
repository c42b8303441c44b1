"""The routes, on one server that starts from nothing. Each test has its own range of item ids."""

import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import pytest
from prometheus_client.parser import text_string_to_metric_families

import nptas
from nptas.serving.web import schemas


@pytest.fixture(scope="module")
def server(serve_for_module):
    server = serve_for_module()
    assert server.recommend(session="nobody") == {"items": [], "scores": []}
    return server


def put(server, *entries):
    assert server.ask("PUT", "/v1/items", list(entries)) == {"updated": len(entries)}


def test_a_click_is_learned_at_once(server):
    server.visit("teacher", 1, 2)
    assert server.record({"session": 7, "item": "1"}) == {"recorded": 1, "duplicates": 0}
    assert server.recommend(session="7")["items"][0] == 2
    assert server.recommend(items=[1], k=1)["items"] == [2]


def test_a_retried_click_counts_once(server):
    click = {"session": "retry", "item": 10, "event_id": "e1"}
    assert server.record([click, click]) == {"recorded": 1, "duplicates": 1}
    assert server.serenade("retry", 10, event_id="e1").headers["x-nptas-click"] == "duplicate"
    assert server.record(click | {"session": "retry-2"})["recorded"] == 1
    assert server.session("retry") == [10]


def test_dwell_is_reported_afterwards(server):
    server.visit("reader", 20)
    reports = [{"session": "reader", "item": item, "dwell": 42} for item in (20, 21)]
    assert server.ask("POST", "/v1/dwell", reports) == {"updated": 1}
    assert server.ask("GET", "/v1/sessions/reader")["dwell"] == [42]


def test_serenade_records_and_answers_with_numbers(server):
    server.visit("s-teacher", 30, 31)
    response = server.serenade("s-visitor", 30)
    assert response.json()[0] == 31
    assert response.headers["x-nptas-click"] == "stored"
    assert server.session("s-visitor") == [30]
    server.visit("s-text", "not a number")
    items = server.serenade("s-visitor-2", 30, k=1000).json()
    assert items[0] == 31
    assert "not a number" in items


def test_without_consent_only_the_item_is_used_and_nothing_is_stored(server):
    server.visit("c-teacher", 40, 41)
    server.visit("private", 41)
    position = server.metric("journal_position")
    response = server.serenade("private", 40, consent=False)
    assert response.json()[0] == 41
    assert response.headers["x-nptas-click"] == "not-stored"
    assert server.metric("journal_position") == position


def test_hidden_and_expired_items_appear_by_no_path(server):
    server.visit("h-teacher", 50, 51, 52, 53)
    soon = time.time() + 0.3
    put(server, {"id": 51, "hidden": True}, {"id": 52, "expires": soon})
    put(server, {"id": 54, "hidden": True}, {"id": 55, "expires": "2001-01-01T00:00Z"})
    put(server, {"id": 51, "title": "Retracted"})  # it stays hidden
    time.sleep(max(0, soon - time.time()))  # no click moves the index's clock meanwhile
    trending = server.ask("GET", "/v1/status")["trending"]
    for items in (
        server.recommend(items=[50], k=1000)["items"],
        server.recommend(items=[], k=1000, new_share=1)["items"],
        server.recommend(items=[50], only=[51, 52, 53], explain=True)["items"],
        server.recommend(session="unknown", k=1000)["items"],
        server.serenade("", 50, consent=False, k=1000).json(),
        server.serenade("h-visitor", 50, k=1000).json(),
        [headline["item"] for headline in trending],
    ):
        assert items
        assert {"51", "52", "54", "55"}.isdisjoint(map(str, items))
    assert "similar session" in str(server.recommend(items=[51], explain=True))
    assert "Retracted" not in str(server.recommend(items=[51], explain=True))
    put(server, {"id": 51, "hidden": False})
    assert "51" in map(str, server.recommend(items=[50])["items"])


def test_maximum_age_goes_by_the_servers_clock(server):
    server.visit("age", 60, 61, 62)
    now = time.time()
    put(server, {"id": 61, "published": now - 7200}, {"id": 62, "published": 1000 * (now - 60)})
    assert list(map(str, server.recommend(items=[60], max_age="1h")["items"])) == ["62"]


def test_new_items_take_turns_in_their_share_of_slots(server):
    def new_items(**question):
        items = server.recommend(items=[], k=4, **question)["items"]
        return [item for item in map(str, items) if item.startswith("new-")]

    now = time.time()
    put(server, *({"id": f"new-{n}", "categories": [n], "published": now} for n in range(3)))
    put(server, {"id": "new-later", "published": now + 3600}, {"id": "new-old", "published": 1e9})
    assert new_items() == []
    shown = [item for _ in range(24) for item in new_items(new_share=0.125)]
    assert sorted(shown) == sorted(["new-0", "new-1", "new-2"] * 4)
    assert new_items(new_share=1, categories=[1]) == ["new-1"]
    assert new_items(new_share=1, only=["new-0", "new-2"], exclude=["new-0"]) == ["new-2"]
    server.visit("finder", "new-0")
    assert "new-0" not in server.recommend(session="finder", new_share=1)["items"]


def test_each_of_many_new_items_gets_its_turn(server):
    unseen = {f"many-{number}" for number in range(500)}
    put(server, *({"id": item, "categories": ["many"]} for item in unseen))
    for number in range(12):
        items = server.recommend(items=[], k=1000, categories=["many"], new_share=0.1)["items"]
        server.visit(f"turn-{number}", *unseen.intersection(items))
        unseen.difference_update(items)
    assert not unseen


def test_explanations_name_no_other_session(server):
    server.visit("someone-else", 70, 71)
    answer = server.recommend(items=[70], k=1, explain=True)
    assert "similar session" in answer["reasons"][0]["why"]
    assert "someone-else" not in str(answer)


def test_hit_rate_and_click_through_by_tag(server):
    server.visit("m-teacher", 80, 81)
    names = [f'next_clicks_total{{outcome="{outcome}"}}' for outcome in ("hit", "miss")]
    before = list(map(server.metric, names))
    tag = 'side"bar\n'
    assert server.serenade("m-visitor", 80, k=1, tag=tag).json() == [81]
    server.serenade("m-visitor", 81, k=1, tag=tag, click_tag=tag)
    server.visit("m-visitor", 82, 83)
    assert list(map(server.metric, names)) == [count + 1 for count in before]
    for number in range(schemas.TAGS + 5):
        server.recommend(items=[], tag=f"tag-{number}")
    families = {
        f.name: f.samples for f in text_string_to_metric_families(server.get("/metrics").text)
    }
    lists, clicks = (
        {sample.labels["tag"]: sample.value for sample in families[name]}
        for name in ("nptas_tag_lists", "nptas_tag_clicks")
    )
    assert (lists[tag], clicks[tag], len(lists)) == (2, 1, schemas.TAGS + 1)


@pytest.mark.parametrize("name", ["a/b//c/", "ü ?#%2F+", "x" * schemas.ID_LENGTH])
def test_any_session_id_can_be_read_and_forgotten(server, name):
    assert server.serenade(name, 90).is_success
    path = f"/v1/sessions/{quote(name, safe='')}"
    assert len(server.ask("GET", path)["items"]) == 1
    assert server.ask("DELETE", path) == {"found": True, "erased": True}
    assert server.ask("GET", path)["items"] == []


CLICK = {"session": "bad", "item": 1}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("clicks", [CLICK, {"session": "bad"}], "item"),
        ("clicks", [CLICK, CLICK | {"time": "yesterday"}], "not a time"),
        ("clicks", CLICK | {"itme": 1}, "itme"),
        ("clicks", CLICK | {"dwell": -1}, "dwell"),
        ("clicks", CLICK | {"item": "x" * 257}, "256"),
        ("clicks", CLICK | {"item": 10**300}, "256"),
        ("clicks", [CLICK] * (schemas.BATCH + 1), "10000"),
        ("recommend", {}, "session"),
        ("recommend", {"items": [1], "k": 1001}, "1000"),
        ("recommend", {"items": [1], "times": [1, 2]}, "times"),
        ("recommend", {"items": [1], "max_age": "soon"}, "not a duration"),
    ],
)
def test_bad_requests_name_the_cause_and_store_nothing(server, path, body, cause):
    response = server.post(f"/v1/{path}", json=body)
    assert response.status_code == 400
    assert cause in response.json()["error"]
    assert server.session("bad") == []


def test_other_refusals(server):
    large = b" " * (schemas.BODY_BYTES + 1)
    for status, response in (
        (413, server.post("/v1/clicks", content=large)),
        (413, server.post("/v1/clicks", content=iter([large[:10], large]))),
        (400, server.post("/v1/clicks", content=b'{"session": "\xff", "item": 1}')),
        (400, server.post("/v1/clicks")),
        (400, server.get("/v1/recommend?session_id=a&item_id=1")),
        (400, server.get("/v1/recommend?item_id=1&user_consent=true")),
        (400, server.get("/v1/recommend?item_id=%ff&user_consent=false")),
        (400, server.put("/v1/model", content=b"not a model")),
        (405, server.get("/v1/clicks")),
        (405, server.post("/v1/items")),
        (404, server.get("/v2")),
    ):
        assert (response.status_code, list(response.json())) == (status, ["error"])


@pytest.mark.parametrize("route", ["POST /v1/clicks", "PUT /v1/items", "PUT /v1/model"])
def test_a_body_announced_as_too_long_is_refused_unread(server, route):
    with closing(HTTPConnection(server.base_url.host, server.base_url.port, timeout=60)) as client:
        client.request(*route.split(), headers={"content-length": schemas.MODEL_BODY_BYTES + 1})
        assert client.getresponse().status == 413


def test_a_new_items_id_keeps_its_type_in_any_company(serve):
    server = serve("--new-share", 1)
    put(server, {"id": 4}, {"id": "x5"})
    assert set(server.recommend(items=[])["items"]) == {4, "x5"}


def test_contexts_are_bounded_without_losing_the_click(serve):
    server = serve()
    server.visit("plain", 95)
    clicks = [{"session": f"c{n}", "item": 95, "context": {"id": n}} for n in range(schemas.BATCH)]
    assert server.record(clicks)["recorded"] == schemas.BATCH
    assert server.metric("contexts_dropped_total") == 1  # the empty context is one too
    server.record({"session": "known", "item": 95, "context": {"id": "7", "unset": None}})
    server.record({"session": "unknown", "item": 95, "context": {"id": "one too many"}})
    assert server.metric("contexts_dropped_total") == 2
    server.stop()
    log = nptas.load(server.state / "snapshot.nptas").store.holdings().as_log()
    stored = {click.session: click.context for click in log}
    assert (stored["known"], stored["unknown"]) == ({"id": "7"}, {})


@pytest.mark.parametrize("seconds_off", [365 * 86_400, 3600, -86_400, -1.7e9, -9e9])
def test_a_wrong_clock_or_a_flood_neither_trends_nor_expires_others(serve, seconds_off):
    server = serve("--set", "retention=30m")

    def send_strays(name):
        wrong = time.time() + seconds_off
        server.record([{"session": f"{name}{n}", "item": "stray", "time": wrong} for n in range(2)])

    send_strays("first")
    server.record([{"session": f"s{n}", "item": "popular"} for n in range(8)])
    send_strays("later")
    server.record([{"session": "flood", "item": "spam"}] * 2000)
    assert server.recommend(items=[], k=1)["items"] == ["popular"]
    assert server.session("s0") == ["popular"]
    assert len(server.session("flood")) <= 500


def test_many_sessions_from_the_future_do_not_move_the_clock(server):
    future = time.time() + 365 * 86_400
    server.record([{"session": f"early{n}", "item": 96, "time": future} for n in range(50)])
    assert server.ask("GET", "/v1/sessions/early49")["times"][0] < time.time() + 1


def test_a_bad_entry_leaves_a_long_catalogue_unstored(server):
    before = server.metric("catalog_items")
    entries = [{"id": f"bulk-{number}", "hidden": True} for number in range(1200)]
    assert server.put("/v1/items", json=[*entries, {"id": 1, "expires": "soon"}]).status_code == 400
    assert server.metric("catalog_items") == before
    put(server, *entries)
    assert server.metric("catalog_items") == before + 1200
