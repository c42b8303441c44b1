"""Files that a release wrote, from simulated clicks. Add to them, and never write them again."""

import json
from pathlib import Path

import pytest

import nptas

FOLDER = Path(__file__).with_name("released")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_file_opens_whole_and_gives_its_lists(name):
    model, expected = nptas.load(FOLDER / name), EXPECTED[name]
    assert len(model.store.holdings().as_log()) == expected["clicks"]
    assert len(model.store.catalog) == expected["catalog"]
    for case in expected["lists"]:
        top = model.recommend(case["session"], 3, context=case["context"])
        assert dict(zip(top.items, top.scores, strict=True)) == pytest.approx(case["top"], rel=1e-3)
