"""The status page and cross-origin requests, in Chromium."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright
from serving.programs import require

HOSTILE = '<img src=x onerror="window.broken=1"></td><script>window.broken=1</script>&amp;'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        expect.set_options(timeout=60_000)
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def test_the_page_shows_hostile_text_as_text_and_loads_nothing_from_outside(page, serve):
    server = serve("--client-key", "visitor", "--admin-key", "editor")
    server.headers["authorization"] = "Bearer editor"
    server.ask("PUT", "/v1/items", [{"id": "a, b", "title": HOSTILE}, {"id": 1, "title": "Plain"}])
    server.visit("s", "a, b", HOSTILE, 1)
    server.visit("t", "a, b", HOSTILE)
    server.recommend(session="t", tag="<b>tag</b>")
    server.visit("t", 1)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(str(server.base_url))

    page.get_by_label("Admin key").fill("visitor")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the admin key.")
    page.get_by_label("Admin key").fill("editor")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_contain_text("6 clicks")
    expect(page.locator("#hits .figure")).to_have_text("100%")
    expect(page.locator("#tags")).to_contain_text("<b>tag</b>")
    page.locator("#trending button", has_text="a, b").click()
    expect(page.locator("#reasons tbody tr")).to_have_count(2)
    expect(page.locator("#reasons tbody tr").first).to_contain_text(HOSTILE)
    expect(page.locator("#reasons td.text").first).to_contain_text("similar sessions")
    assert page.locator("main img, main script, main b").count() == 0
    assert page.evaluate("window.broken") is None
    assert all(url.startswith(str(server.base_url)) for url in urls)

    server.stop()
    expect(page.get_by_role("alert")).to_have_text("The server does not answer.")


def test_the_page_keeps_every_digit_of_a_long_id(page, serve):
    server, long_id = serve(), 2**62 + 1
    server.visit("s", 1, long_id)
    page.goto(str(server.base_url))
    page.locator("#trending").get_by_role("button", name="1", exact=True).click()
    expect(page.locator("#reasons button")).to_have_text(str(long_id))


def test_only_an_allowed_site_can_record_from_a_browser(page, serve, tmp_path_factory):
    pages = partial(SimpleHTTPRequestHandler, directory=tmp_path_factory.mktemp("site"))
    with ThreadingHTTPServer(("127.0.0.1", 0), pages) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        server = serve("--allow-origin", f"http://localhost:{site.server_port}")
        script = """async ([api, session]) => {
            const body = (item) => JSON.stringify({ session, item });
            const clicks = `${api}/v1/clicks`;
            const query = `session_id=${session}&user_consent=true&item_id=`;
            const headers = { "content-type": "application/json" };
            await fetch(clicks, { method: "POST", body: body(1), headers }).catch(() => {});
            await fetch(clicks, { method: "POST", body: body(2), mode: "no-cors" }).catch(() => {});
            await fetch(`${api}/v1/recommend?${query}3`).catch(() => {});
            await fetch(`${api}/v1/recommend?${query}4`, { mode: "no-cors" }).catch(() => {});
        }"""
        for host in "localhost", "127.0.0.1":
            page.goto(f"http://{host}:{site.server_port}")
            page.evaluate(script, [str(server.base_url).rstrip("/"), host])
        site.shutdown()
    assert server.session("localhost") == [1, 2, 3]  # the last request names no origin
    assert server.session("127.0.0.1") == []


def test_the_demo_has_simulated_visitors(page, serve):
    server = serve("--serve", "--sessions", 5000, command="demo")
    page.goto(str(server.base_url))
    expect(page.get_by_text("Simulated visitors")).to_be_visible()
    expect(page.locator("#trending li")).to_have_count(10)
    expect(page.locator("#tags")).to_be_visible()
    server.stop()
