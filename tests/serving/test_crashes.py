"""kill -9 under load."""

import os
import random
import signal
import time
from functools import partial

from serving.programs import eventually
from serving.traffic import Traffic

import nptas


def drafts(server):
    return list(server.state.glob(".snapshot*"))


def freeze_if_saving(server):
    if not drafts(server):
        return False
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)
    if not (caught := drafts(server)):
        server.process.send_signal(signal.SIGCONT)
    return caught


def test_every_acknowledged_click_outlives_twenty_kills(serve, tmp_path):
    seed = nptas.simulate(30_000)
    nptas.NPTAS().fit(seed).save(tmp_path / "seed.nptas")
    chance, rounds = random.Random(0), []
    for number in range(20):
        server = serve("seed.nptas", "--snapshot-every", "0.1s")
        with Traffic(server) as traffic:
            eventually(lambda: traffic.clicks > 20)
            if number % 2:
                eventually(partial(freeze_if_saving, server), pause=0.0005)
            else:
                time.sleep(chance.uniform(0, 0.5))
            server.kill()
        assert drafts(server) or not number % 2
        rounds.append(traffic)

    server = serve()
    assert not drafts(server)
    for traffic in rounds:
        traffic.check(server)
    unacknowledged = server.model()["clicks"] - len(seed) - sum(t.clicks for t in rounds)
    assert 0 <= unacknowledged <= sum(len(traffic.failures) for traffic in rounds)
