import numpy as np
import pytest

from nptas.study import design
from nptas.study.claims import Verdict, judge
from nptas.study.jobs import Outcome
from nptas.study.scores import Scores


def fold(hits, cases=1000, ild=0.5, ild_as_0=0.5, shift=0):
    ranks = np.roll(np.arange(cases) < hits, shift).astype(np.int32)
    accuracy = dict.fromkeys(["hr@20", "ndcg@20"], hits / cases)
    return Outcome(accuracy | {"ild@20": ild, "ild_skipped_as_0@20": ild_as_0}, ranks)


def scores(*arguments, **named):
    return Scores([fold(*arguments, **named)])


@pytest.fixture(scope="module")
def verdicts():
    static = {
        "NPTAS": scores(300),
        "SKNN": scores(200, ild=0.4, ild_as_0=0.4),
        "STAN": scores(400, ild=0.6, ild_as_0=0.4),
        "VSTAN": scores(295, ild=0.6, ild_as_0=0.6, shift=500),
        "GRU4Rec": scores(100, ild=0.9, ild_as_0=0.9),
        "STAMP": scores(100, ild=None, ild_as_0=None),
    }
    variants = dict(zip(design.VARIANTS, map(scores, (300, 200, 100)), strict=True))
    sweeps = {
        name: dict(zip(values, map(scores, (100, 200, 300, 200, 100, 100)), strict=True))
        for name, values in design.SWEEPS.items()
    }
    sweeps["position_mix"][1.0] = scores(400)
    claims = judge({"static": static, "variants": variants, **sweeps})
    return {claim.text: claim.verdict for claim in claims}


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("NPTAS beats SKNN", Verdict.HOLDS),
        ("NPTAS beats STAN", Verdict.FAILS),
        ("NPTAS beats VSTAN", Verdict.NOT_SHOWN),
        ("NPTAS beats SR-GNN", Verdict.NOT_MEASURED),
        ("NPTAS is more diverse than SKNN", Verdict.HOLDS),
        ("NPTAS is more diverse than STAN", Verdict.DEPENDS),
        ("NPTAS is more diverse than VSTAN", Verdict.FAILS),
        ("NPTAS is less diverse than GRU4Rec", Verdict.HOLDS),
        ("NPTAS is less diverse than STAMP", Verdict.NOT_MEASURED),
        ("NPTAS beats NPTAS-W1", Verdict.NOT_SHOWN),
        ("NPTAS beats NPTAS-W2", Verdict.HOLDS),
        ("Of the variants, W2 loses most", Verdict.FAILS),
        ("The best λ2 (recency_scale) is inside its range", Verdict.HOLDS),
        ("The best φ1 (position_mix) is inside its range", Verdict.FAILS),
    ],
)
def test_verdicts_follow_the_numbers(verdicts, claim, verdict):
    assert verdicts[claim] == verdict


def test_folds_count_equally_whatever_their_size():
    estimate = Scores([fold(900), fold(10, cases=100)]).estimate("hr")
    assert estimate.value == pytest.approx(0.5)
    assert estimate.low < 0.5 < estimate.high
