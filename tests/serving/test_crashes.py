"""kill -9 under load."""

import random
import time

from serving.programs import eventually
from serving.traffic import Traffic

import nptas


def test_every_acknowledged_click_outlives_twenty_kills(serve, tmp_path):
    seed = nptas.simulate(30_000)
    nptas.NPTAS().fit(seed).save(tmp_path / "seed.nptas")
    chance, rounds, during_snapshot = random.Random(0), [], 0
    for number in range(20):
        server = serve("seed.nptas", "--snapshot-every", "0.1s")

        def drafts(state=server.state):
            return list(state.glob(".snapshot*"))

        assert not drafts()
        with Traffic(server) as traffic:
            eventually(lambda: traffic.clicks > 20)
            deadline = time.monotonic() + (10 if number % 2 else chance.uniform(0, 0.5))
            while time.monotonic() < deadline and not (number % 2 and drafts()):
                time.sleep(0.0005)
            server.kill()
        during_snapshot += bool(drafts())
        rounds.append(traffic)
    assert during_snapshot >= 3

    server = serve()
    for traffic in rounds:
        traffic.check(server)
    unacknowledged = server.model()["clicks"] - len(seed) - sum(t.clicks for t in rounds)
    assert 0 <= unacknowledged <= sum(len(traffic.failures) for traffic in rounds)
