import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import log_of, parse

import nptas
from nptas.models import modelfile


@pytest.fixture(scope="module")
def model():
    return nptas.NPTAS().fit(log_of(parse("1@0 2@10 3@20", "2@30 4@40")))


def test_ids_are_compared_as_text_and_come_back_as_given():
    model = nptas.NPTAS(fill=False).fit(log_of(parse("123@0 7@10")))
    for same in 123, "123", np.int64(123), 123.0:
        assert model.recommend([same]).items == [7]
    assert model.recommend("123").items == [7]
    assert model.recommend(["007"]).items == []
    model.observe("s0", "007", 20)
    assert set(model.recommend([123]).items) == {"7", "007"}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"neighbours": 5}, "no parameter 'neighbours'; it has .*neighbors"),
        ({"neighbors": 0}, "neighbors=0"),
        ({"position_mix": 1.5}, "position_mix=1.5"),
        ({"position_scale": float("nan")}, "position_scale"),
        ({"recency_scale": "soon"}, "soon"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(nptas.NptasError, match=message):
        nptas.NPTAS(**params)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.recommend([1], k=0), "k is"),
        (lambda model: model.recommend([1, None]), "not an id"),
        (lambda model: model.recommend([1, 2], times=[5]), "1 entries for 2 items"),
        (lambda model: model.recommend([1, 2], dwell=[-4]), "dwell"),
        (lambda model: model.recommend([1], categories=["x"]), "catalogue"),
        (lambda model: model.recommend_batch(["12"]), "list of items"),
        (lambda model: model.observe("s", 1, time=float("nan")), "nan"),
        (lambda model: model.observe("", 1), "not an id"),
        (lambda model: model.observe("s", 9, 50, context="phone"), "mapping"),
    ],
)
def test_bad_calls_are_refused_and_change_nothing(model, call, message):
    before = model.recommend([2])
    with pytest.raises(nptas.NptasError, match=message):
        call(model)
    assert model.recommend([2]) == before


def test_defaults_follow_the_pace_of_the_log():
    fast = nptas.simulate(5000)
    slow = log_of([(c.session, c.item, (c.time - fast.time[0]) * 32) for c in fast])
    quick, calm = (nptas.NPTAS().fit(log).params for log in (fast, slow))
    assert calm.recency_scale == pytest.approx(32 * quick.recency_scale)
    assert calm.typical_dwell == pytest.approx(32 * quick.typical_dwell)
    assert nptas.NPTAS(recency_scale="2h").fit(fast).params.recency_scale == 7200


@given(position=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_a_damaged_file_is_refused_or_unharmed(model, tmp_path_factory, position, cut):
    path = tmp_path_factory.mktemp("damaged") / "model.nptas"
    model.save(path)
    data = bytearray(path.read_bytes())
    at = int(position * len(data))
    data[at] ^= 0x55
    path.write_bytes(data[:at] if cut else data)
    try:
        outcome = nptas.load(path).recommend([2]) == model.recommend([2])
    except nptas.ModelFileError as error:
        outcome = "damaged" in str(error)
    assert outcome


def rewritten(model, path, **changes):
    model.save(path)
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes()) | changes.pop("header", {})
    with path.open("wb") as file:
        np.savez(
            file, **arrays | changes | {"header": np.array(bytearray(json.dumps(header), "ascii"))}
        )
    return path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"format": modelfile.FORMAT + 1}}, "newer release"),
        ({"header": {"model": "oracle"}}, "upgrade"),
        ({"item": np.array([0, 1, 2, 1, 99], np.int32)}, "damaged"),
        ({"item": np.array([print] * 5, object)}, "damaged"),
    ],
)
def test_newer_and_forged_files_are_refused(model, tmp_path, changes, message):
    with pytest.raises(nptas.ModelFileError, match=message):
        nptas.load(rewritten(model, tmp_path / "model.nptas", **changes))


def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch):
    def run_out_of_space(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.nptas"
    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", run_out_of_space)
    with pytest.raises(nptas.NptasError, match="No space"):
        model.save(path)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]
