"""The same clicks give the same lists through HTTP and through Python."""

import pytest
from serving.programs import as_bodies

import nptas

QUESTIONS = [
    {},
    {"k": 3},
    {"k": 50, "categories": ["Science", "Travel"]},
    {"exclude": [f"a{number}" for number in range(0, 200, 2)]},
    {"only": [f"a{number}" for number in range(60)]},
]


def assert_same(answer, top):
    assert answer["items"] == top.items
    assert answer["scores"] == pytest.approx(top.scores, rel=1e-4, abs=1e-9)


def test_lists_agree_click_by_click_and_after_restarts(serve, site, model_file):
    server, model = serve(model_file), nptas.load(model_file)
    later = list(site.take(slice(3000, 3300)))
    for number, (click, body) in enumerate(zip(later, as_bodies(later), strict=True)):
        server.record(body)
        model.observe(*click)
        if number % 7 == 0:
            report = {"session": click.session, "item": click.item, "dwell": 2.5}
            assert server.ask("POST", "/v1/dwell", report) == {"updated": 1}
            model.report_dwell(**report)
        question = QUESTIONS[number % len(QUESTIONS)]
        top = model.recommend_for(click.session, **question)
        assert_same(server.recommend(session=click.session, **question), top)
        assert_same(server.recommend(session=click.session, explain=True, **question), top)
        if number == 100:
            server.kill()
            server = serve()
        elif number == 200:
            server.stop()
            server = serve(model_file)

    items, times = [click.item for click in later[-3:]], [click.time for click in later[-3:]]
    for given in {}, {"times": times}, {"dwell": [3, 200]}, {"context": {"device": "phone"}}:
        assert_same(server.recommend(items=items, **given), model.recommend(items, **given))
    reasons = server.recommend(items=items, explain=True)["reasons"]
    assert [(r["item"], r["title"], r["why"]) for r in reasons] == [
        (r.item, r.title, r.why) for r in model.explain(items).reasons
    ]
