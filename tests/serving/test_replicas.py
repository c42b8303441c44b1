"""Several servers on one real Redis."""

import signal

import pytest
from serving.programs import eventually, nptas_command, stored_bytes
from serving.traffic import Traffic

import nptas


def healthy(server):
    return server.ask("GET", "/healthz") == {"status": "ok"}


def assert_agree(servers, sessions):
    first, *others = servers
    for other in others:
        # Ids whose last click is gone are dropped when a replica next loads its model.
        assert other.model() | {"items": 0} == first.model() | {"items": 0}
        for session in sessions:
            ours, theirs = (server.recommend(session=session) for server in (first, other))
            assert ours["items"] == theirs["items"]
            assert ours["scores"] == pytest.approx(theirs["scores"], rel=1e-4)


def test_replicas_share_clicks_catalogue_model_and_forgetting(
    serve, redis_server, model_file, tmp_path
):
    one = serve("--journal", redis_server.url)  # it is up before the one that has the file
    two = serve(model_file, "--journal", redis_server.url)
    eventually(lambda: one.model()["clicks"] == two.model()["clicks"] == 3000)
    for number in range(40):
        writer, reader = (one, two) if number % 2 else (two, one)
        click = {"session": "secret", "item": f"a{number}", "event_id": number}
        writer.record(click)
        assert len(reader.session("secret")) == number + 1
        assert reader.record(click)["duplicates"] == 1
    best = one.recommend(session="secret")["items"][0]
    one.ask("PUT", "/v1/items", {"id": best, "hidden": True})
    assert best not in two.recommend(session="secret")["items"]

    nptas.STAN(neighbors=7).save(tmp_path / "stan.nptas")
    assert one.put("/v1/model", content=(tmp_path / "stan.nptas").read_bytes()).is_success
    eventually(lambda: two.model()["model"] == "stan")
    two.ask("POST", "/v1/refit")
    eventually(lambda: one.model() == two.model())

    abandoned = "nptas:snapshot:1:upload"  # as a replica that dies while it saves leaves one
    redis_server.client.pipeline().rpush(abandoned, "secret").expire(abandoned, 600).execute()
    with Traffic(one, visitors=2) as traffic:  # so that the stream goes on after the erasure
        one.visit("secret", "a1")
        assert two.ask("DELETE", "/v1/sessions/secret") == {"found": True, "erased": True}
    assert traffic.failures == []
    assert one.session("secret") == []
    assert b"secret" not in stored_bytes(redis_server.folder)
    assert not one.state.exists()

    three = serve(model_file, "--journal", redis_server.url)  # after the stream was trimmed
    eventually(lambda: one.model()["model"] == two.model()["model"] == "blend")
    traffic.check(three)
    assert_agree([one, two, three], traffic.acknowledged)
    assert nptas_command("export", redis_server.url, "-o", tmp_path / "a.parquet").returncode == 0
    assert len(nptas.read_clicks(tmp_path / "a.parquet")) == three.model()["clicks"]


def test_replicas_agree_after_one_is_killed_and_redis_too(serve, redis_server, model_file):
    options = "--journal", redis_server.url, "--snapshot-every", "0.5s"
    one, two = serve(model_file, *options), serve(*options)
    with Traffic(one, visitors=2) as first, Traffic(two, visitors=2) as second:
        eventually(lambda: min(first.clicks, second.clicks) > 100)
        two.kill()
        count = first.clicks
        eventually(lambda: first.clicks > count + 100)
        redis_server.kill()
        eventually(lambda: not healthy(one))
        assert one.post("/v1/clicks", json={"session": "s", "item": "a1"}).status_code == 503
        response = one.serenade("s", "a1")
        assert (len(response.json()), response.headers["x-nptas-click"]) == (21, "refused")
        redis_server.start()
        count = first.clicks
        eventually(lambda: first.clicks > count + 100)
    two = serve(*options)
    for server in one, two:
        first.check(server)
        second.check(server)
    assert_agree([one, two], [*first.acknowledged, *second.acknowledged])


def test_a_stalled_replica_or_redis_catches_up(serve, redis_server):
    one, two = (serve("--journal", redis_server.url) for _ in range(2))
    two.process.send_signal(signal.SIGSTOP)
    one.visit("s", 1, 2)
    one.ask("DELETE", "/v1/sessions/another")  # trims what the other replica has yet to read
    two.process.send_signal(signal.SIGCONT)
    eventually(lambda: two.session("s") == [1, 2])

    redis_server.process.send_signal(signal.SIGSTOP)
    click = {"session": "s", "item": 3, "event_id": "retried"}
    assert one.post("/v1/clicks", json=click).status_code == 503
    assert one.recommend(items=[1])["items"] == two.recommend(items=[1])["items"] == [2]
    redis_server.process.send_signal(signal.SIGCONT)
    eventually(lambda: two.post("/v1/clicks", json=click).is_success and healthy(one))
    assert one.session("s") == [1, 2, 3]


def test_a_redis_that_can_lose_writes_is_refused_unless_allowed(serve, redis_server):
    strict = serve("--journal", redis_server.url)
    strict.visit("s", 1, 2)
    redis_server.kill()
    redis_server.start(durable=False)  # and so it comes back empty
    url = redis_server.url.replace("//", "//default:hunter2@")
    refused = nptas_command("serve", "--port", 0, "--journal", url)
    assert "set appendonly yes" in refused.stderr
    assert "hunter2" not in refused.stderr
    eventually(lambda: "set appendonly yes" in strict.log)
    assert strict.post("/v1/clicks", json={"session": "s", "item": 3}).status_code == 503

    redis_server.client.config_set("appendonly", "yes", "appendfsync", "always")
    eventually(lambda: healthy(strict))  # it has filled Redis again from its memory
    redis_server.client.config_set("appendonly", "no")
    lenient = serve("--journal", redis_server.url, "--allow-volatile-journal")
    assert lenient.session("s") == [1, 2]
