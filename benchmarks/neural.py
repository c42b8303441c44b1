"""Accuracy and cost of the neural models on the paper's four Globo folds and on RSC15.

python benchmarks/neural.py DATA [--model NAME]... [--set NAME=VALUE]...

DATA holds globo/clicks.parquet, rsc15/train.tsv and rsc15/test.tsv.
"""

import argparse
from pathlib import Path
from statistics import mean

import nptas
from nptas.cli.model_options import build_models

GLOBO_START, DAY = 1_506_826_800, 86_400  # 2017-10-01T03:00Z


def measure(title, models, clicks, **split):
    results = nptas.evaluate(models, clicks, protocol="static", k=20, **split).results
    for r in results:
        print(
            f"{title}  {r['model']:8} {r['cases']:6} cases  HR@20 {r['hr@20']:.3f}"
            f"  NDCG@20 {r['ndcg@20']:.3f}  fit {r['fit_seconds']:.0f} s"
            f"  test {r['replay_seconds']:.0f} s",
            flush=True,
        )
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    models = build_models(given.model or ["gru4rec", "stamp", "srgnn"], ["fill=false", *given.set])

    shop = given.data / "rsc15"
    repeating = [model.fresh(repeats=True) for model in models]
    measure("RSC15", repeating, shop / "train.tsv", test=shop / "test.tsv")

    globo = nptas.read_clicks(given.data / "globo" / "clicks.parquet", preset="globo")
    began, folds = globo.session_start[globo.session], []
    for fold in range(4):
        start, test_from, end = (GLOBO_START + (4 * fold + day) * DAY for day in (0, 3, 4))
        clicks = globo.take((began >= start) & (began < end))
        folds.append(
            measure(f"Globo {fold + 1}", models, clicks, test_from=test_from, targets="last")
        )
    for results in zip(*folds, strict=True):
        hits, gain = (mean(r[metric] for r in results) for metric in ("hr@20", "ndcg@20"))
        print(f"Globo mean  {results[0]['model']:8} HR@20 {hits:.3f}  NDCG@20 {gain:.3f}")


if __name__ == "__main__":
    main()
