"""The state owns the clicks: restarts, swaps, refits, forgetting, a full disk and exports."""

import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from serving.programs import as_bodies, eventually, nptas_command, stored_bytes
from serving.traffic import Traffic

import nptas
from nptas.errors import NptasError
from nptas.serving.state.ledger import Ledger
from nptas.serving.state.machine import recover
from nptas.serving.state.sqlite_journal import SqliteJournal


def swap(server, model, folder):
    model.save(folder / "next.nptas")
    response = server.put("/v1/model", content=(folder / "next.nptas").read_bytes())
    assert response.status_code == 200, response.text
    return response.json()


def test_a_file_seeds_once_and_then_gives_only_parameters(serve, site, model_file, tmp_path):
    server, forgotten = serve(model_file, "--set", "retention=50000d"), site.session_ids[0]
    lost = len(server.session(forgotten))
    server.ask("DELETE", f"/v1/sessions/{forgotten}")
    click = {"session": "live", "item": "a1", "event_id": 1}
    server.record(click)
    server.stop()

    nptas.STAN(neighbors=7, retention="1h").fit(site).save(tmp_path / "other.nptas")
    (tmp_path / "tuned.toml").write_text("[stan]\nsample = 99\n")
    serve("other.nptas", "--params", "tuned.toml").kill()
    server = serve("--set", "distance_scale=3")
    found = server.model()
    assert (found["model"], found["clicks"]) == ("stan", 3000 - lost + 1)
    wanted = {"neighbors": 7, "sample": 99, "distance_scale": 3, "retention": 50_000 * 86_400}
    assert found["params"].items() >= wanted.items()
    assert server.session(forgotten) == []
    assert server.record(click) == {"recorded": 0, "duplicates": 1}


def test_a_file_seeds_a_state_that_an_earlier_start_left_empty(serve, model_file):
    serve("--set", "max_clicks=4000").stop()
    server = serve(model_file)
    found = server.model()
    assert (found["clicks"], found["params"]["max_clicks"]) == (3000, 4000)
    assert server.metric("catalog_items") > 0


def test_a_refit_on_too_few_clicks_keeps_the_ranker(serve, site, tmp_path):
    trained = nptas.Blend(ranker=True).fit(site)
    trained.given = nptas.Blend().given  # as if it had been trained on a large log
    server = serve()
    server.record(as_bodies(site.take(slice(0, 300))))
    before = swap(server, trained, tmp_path), server.recommend(items=[site.item_ids[0]])
    assert before[0]["params"]["ranker"] is True
    assert (server.ask("POST", "/v1/refit"), server.recommend(items=[site.item_ids[0]])) == before


def test_ids_stay_text_after_the_last_that_is_no_number_is_gone(serve):
    server = serve()
    server.visit("numbers", 1, 2)
    server.visit("text", "about")
    server.ask("DELETE", "/v1/sessions/text")
    assert server.recommend(items=[1])["items"] == ["2"]
    server.ask("POST", "/v1/refit")
    assert server.recommend(items=[1])["items"] == ["2"]
    server.stop()
    assert serve().recommend(items=[1])["items"] == ["2"]


def test_swaps_and_refits_fail_no_request_and_lose_no_click(serve, site, model_file, tmp_path):
    server = serve(model_file)
    before = server.model()
    with Traffic(server, visitors=2) as traffic:
        eventually(lambda: traffic.clicks > 50)
        assert server.ask("POST", "/v1/refit")["params"] != before["params"]
        for model in nptas.VSTAN().fit(site), nptas.SKNN(), nptas.load(model_file):
            assert swap(server, model, tmp_path)["model"] == model.name
    assert traffic.failures == []
    assert server.model()["clicks"] == 3000 + traffic.clicks
    traffic.check(server)


def test_a_ranker_can_be_turned_off(serve, site, model_file):
    plain = nptas.Blend(ranker=False, recency_scale=3600).fit(site.take(slice(0, 3000)))
    server = serve(model_file, "--set", "ranker=false", "--set", "recency_scale=1h")
    assert server.recommend(items=["a1"])["items"] == plain.recommend(["a1"]).items


def test_a_server_that_starts_empty_refits_by_itself(serve, site):
    server = serve("--refit-every", "1s", "--model", "nptas")
    server.record(as_bodies(site))
    eventually(lambda: server.metric('jobs_total{job="refit",outcome="done"}'))
    fitted = nptas.NPTAS().fit(site).params.typical_dwell
    assert server.model()["params"]["typical_dwell"] == pytest.approx(fitted, rel=1e-4)


def test_a_neural_model_keeps_its_item_order_over_other_clicks(serve, site, tmp_path):
    pytest.importorskip("torch")
    model = nptas.STAMP(epochs=1, fill=False).fit(site)
    server = serve()
    server.visit("s", "unknown", *site.item_ids[::-7])
    swap(server, model, tmp_path)
    items = list(site.item_ids[3:5])
    assert server.recommend(items=items)["items"] == model.recommend(items).items
    assert server.post("/v1/refit").status_code == 409
    server.stop()
    server = serve()
    assert server.recommend(items=items)["items"] == model.recommend(items).items
    assert server.session("s") == ["unknown", *site.item_ids[::-7]]


def test_forgetting_leaves_no_trace_on_disk(serve):
    server = serve()
    secret = {"session": "secret-session", "item": "secret-item", "context": {"a": "secret-value"}}
    server.record(secret)
    server.ask("DELETE", "/v1/sessions/another")  # now it is in the snapshot
    server.record([secret, {"session": "kept-session", "item": "kept"}])
    assert b"secret-session" in stored_bytes(server.state)
    assert server.ask("DELETE", "/v1/sessions/secret-session") == {"found": True, "erased": True}
    assert b"secret" not in stored_bytes(server.state)
    assert server.recommend(items=[])["items"] == ["kept"]


def test_on_a_full_disk_lists_go_on_and_clicks_are_refused(serve, model_file):
    server = serve(model_file)
    server.visit("gone", "a1")
    _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (60_000, hard))
    # There is room for the journal entry, but not for a snapshot.
    assert server.delete("/v1/sessions/gone").status_code == 202
    with Traffic(server, visitors=1) as traffic:
        eventually(lambda: traffic.failures)
    response = server.post("/v1/clicks", json={"session": "late", "item": "a1"})
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    response = server.serenade("late", "a1")
    assert (len(response.json()), response.headers["x-nptas-click"]) == (21, "refused")
    assert server.metric('clicks_total{outcome="refused"}') == len(traffic.failures) + 2
    assert server.ask("GET", "/healthz") == {"status": "degraded"}

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
    server.visit("late", "a2")
    assert server.ask("GET", "/healthz") == {"status": "ok"}
    server.kill()
    server = serve()
    traffic.check(server)
    assert server.session("late") == ["a2"]
    eventually(lambda: server.metric("journal_entries") == 0)  # the erasure was still owed
    assert b"gone" not in stored_bytes(server.state)


def test_retention_and_snapshots_bound_the_state(serve, site):
    server = serve("--set", "max_clicks=500", "--snapshot-every", "0.2s")
    server.record(as_bodies(site))
    eventually(lambda: server.metric("journal_entries") == 0)
    assert server.model()["clicks"] <= 500
    with closing(sqlite3.connect(server.state / "journal.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM entries").fetchone() == (0,)


def test_a_running_server_is_exported(serve, site, model_file, tmp_path):
    server = serve(model_file)
    server.record(as_bodies(site.take(slice(3000, None))))
    log, catalog, backup = (tmp_path / name for name in ("a.csv", "b.parquet", "c.nptas"))
    assert nptas_command("export", server.state, "-o", log, "--catalog", catalog).returncode == 0
    exported = nptas.read_clicks(log, catalog=catalog)
    assert exported.catalog == site.catalog
    assert exported.time == pytest.approx(site.time, abs=0.002, rel=0)
    assert [(s, i, c) for s, i, _, _, c in exported] == [(s, i, c) for s, i, _, _, c in site]
    assert nptas_command("export", server.state, "-o", backup).returncode == 0
    assert nptas.load(backup).recommend(["a1"]).items == server.recommend(items=["a1"])["items"]


def test_what_visitors_and_editors_name_cannot_spoil_an_export(serve, tmp_path):
    server = serve()
    context = {"timestamp": "x", "item_id": "y", "Session ID": "z", "": "w", "device": "phone"}
    server.record([{"session": "s", "item": item, "context": context} for item in "ab"])
    server.record([{"session": n, "item": "a", "context": {f"f{n}": 1}} for n in range(200)])
    server.ask("PUT", "/v1/items", {"id": "a", "categories": ["Arts, Books", "A|B"]})
    log, catalog = tmp_path / "log.csv", tmp_path / "items.csv"
    assert nptas_command("export", server.state, "-o", log, "--catalog", catalog).returncode == 0
    exported = nptas.read_clicks(log, catalog=catalog)
    assert [(c.item, c.context) for c in exported if c.session == "s"] == [
        (item, {"device": "phone"}) for item in "ab"
    ]
    assert exported.catalog["a"].categories == ("Arts, Books", "A|B")
    assert len(log.read_text().partition("\n")[0].split(",")) == 3 + 64


@pytest.fixture
def format_1(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "state")


def test_a_state_of_format_1_opens(format_1):
    with closing(SqliteJournal(format_1)) as journal:
        state = recover(journal)
    state.rebuild()
    assert (state.model.name, state.model.params.neighbors) == ("stan", 7)
    assert state.model.store.catalog == {"b": nptas.Item("Bee", ("news",), 900.0)}
    assert list(state.model.store.holdings().as_log()) == [
        ("one", "a", 1000.0, 12.0, {}),
        ("one", "b", 1020.0, None, {"device": "phone"}),
    ]


def test_a_newer_or_incomplete_state_is_refused(format_1):
    (format_1 / "snapshot.nptas").unlink()
    assert "is missing" in nptas_command("serve", "--port", 0, "--state", format_1).stderr
    with closing(sqlite3.connect(format_1 / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(NptasError, match="newer release"):
        SqliteJournal(format_1)


def test_the_ledger_holds_a_million_ids_and_no_more_than_its_size():
    ledger = Ledger()
    assert all(ledger.admit("s", str(number)) for number in range(1_600_000))
    assert not any(ledger.admit("s", str(number)) for number in range(600_000, 620_000))
    assert sum(map(len, ledger.digests())) < 12_000_000
