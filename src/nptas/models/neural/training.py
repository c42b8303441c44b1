"""The one training loop: seeded, stopped early on the newest sessions, then taught those too."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch

from nptas.errors import NptasError
from nptas.models.neural.batches import Sessions
from nptas.models.neural.losses import Sampler
from nptas.models.neural.network import Network
from nptas.models.neural.params import NeuralParams

VALIDATION_CASES = 5000
VALIDATION_K = 20
# A smaller relative gain is within the noise of the validation cases, and does not renew patience.
LEAST_GAIN = 0.01


class Trained(NamedTuple):
    network: Network  # on the CPU
    validation_scores: list[float]  # NDCG@20 after each epoch; empty if nothing was held out


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch for a while, and give the caller's random state back."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count()), device_type="cuda"):
        torch.manual_seed(seed)
        yield


def train(build: Callable[[], Network], sessions: Sessions, params: NeuralParams) -> Trained:
    older, newest = sessions.split(len(sessions) - int(len(sessions) * params.validation))
    # A small log needs small batches, or ten epochs are too few steps to learn anything.
    batch_size = params.batch_size or min(max(len(older.target_rows) // 200, 16), 512)
    random = np.random.default_rng(params.seed)
    with seeded(params.seed):
        network = build().to(best_device())
        optimizer = network.optimizer()

        def learn(part: Sessions, known: Sessions) -> None:
            clicks = np.bincount(known.items, minlength=network.vectors.num_embeddings)
            sampler = Sampler(clicks, params.sample_alpha, random, network.device)
            network.learned.copy_(torch.as_tensor(clicks > 0))
            network.train()
            for loss in network.losses(part, batch_size, sampler, random):
                torch.autograd.backward(loss)
                optimizer.step()
            if not network.is_finite():
                raise NptasError("training diverged: lower learning_rate")

        scores: list[float] = []
        best = network, optimizer
        for _ in range(params.epochs):
            learn(older, known=older)
            if not len(newest):
                continue
            scores.append(validation_score(network, newest, params))
            if scores[-1] >= max(scores):
                best = copy.deepcopy((network, optimizer))
            if has_stalled(scores, params.patience):
                break
        network, optimizer = best
        # On news the newest sessions are worth more than all others. One pass: more overfit them.
        if params.catch_up and len(newest):
            learn(newest, known=sessions)
    return Trained(network.cpu().eval(), scores)


def has_stalled(scores: list[float], patience: int) -> bool:
    earlier, latest = scores[:-patience], scores[-patience:]
    return bool(earlier) and max(latest) < max(earlier) * (1 + LEAST_GAIN)


@torch.no_grad()
def validation_score(network: Network, newest: Sessions, params: NeuralParams) -> float:
    """NDCG@20 of next clicks in `newest`, among all learned items. Other targets are misses."""
    network.eval()
    device = network.device
    rows = newest.target_rows[:: 1 + len(newest.target_rows) // VALIDATION_CASES]
    gain = 0.0
    for prefixes, targets in newest.prefixes(rows, 128, params.history, device):
        scores = network.learned_scores(prefixes)
        if not params.repeats:
            scores[prefixes.owner, prefixes.items] = -torch.inf
        own = scores.gather(1, torch.as_tensor(targets, device=device)[:, None])
        rank = (scores >= own).sum(1)
        hit = (rank <= VALIDATION_K) & own[:, 0].isfinite()
        gain += float((hit / torch.log2(rank + 1)).sum())
    return gain / len(rows)
