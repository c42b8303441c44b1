"""`nptas demo`"""

import tempfile
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from nptas.cli.evaluate import print_evaluation
from nptas.cli.output import JsonFlag, note, print_json, say
from nptas.cli.progress import progress_bar
from nptas.cli.recommend import print_list
from nptas.cli.serve import DEFAULT_PORT, require_extra
from nptas.models.registry import DEFAULT_MODEL, create

MODELS = tuple(
    dict.fromkeys((DEFAULT_MODEL, "nptas", "vstan", "stan", "vsknn", "sknn", "trending"))
)


def run(
    *,
    sessions: int = 20_000,
    seed: int = 0,
    serve: Annotated[bool, Parameter(negative="")] = False,
    port: int = DEFAULT_PORT,
    json: JsonFlag = False,
) -> None:
    """Simulate a news site, compare the models on it, and explain one recommendation.

    Parameters
    ----------
    sessions
        How many visits to simulate.
    seed
        Another seed gives another site.
    serve
        Run a server instead, with simulated visitors to watch on its status page.
    port
        The server's port.
    """
    if serve:
        _serve(sessions, seed, port)
        return

    import numpy as np

    from nptas.clicks.simulator import simulate
    from nptas.evaluation.evaluate import evaluate

    with progress_bar("Simulating") as progress:
        clicks = simulate(sessions, seed=seed)
        evaluation = evaluate(map(create, MODELS), clicks, k=20, progress=progress)
        lengths = np.diff(clicks.bounds)
        visit = int(np.flatnonzero(lengths >= min(3, lengths.max()))[-1])
        rows = clicks.by_session[clicks.bounds[visit] : clicks.bounds[visit + 1]][:3]
        items, times = [clicks.item_ids[item] for item in clicks.item[rows]], clicks.time[rows]
        model = create(DEFAULT_MODEL).fit(clicks.before(times[0]))
        top = model.explain(items, 5, times=times)
    for text in evaluation.notes:
        note(text)
    if json:
        print_json({"simulated": True, **evaluation.as_dict(), "session": items, "example": top})
        return
    say(f"\nA simulated news site: {len(clicks):,} clicks on {len(clicks.item_ids):,} articles.\n")
    print_evaluation(evaluation)
    say("\nA simulated visitor has read:")
    stays = [*(f"for {gap:.0f} s" for gap in np.diff(times)), "now"]
    for item, stay in zip(items, stays, strict=True):
        say(f"  {clicks.catalog[item].title} ({stay})")
    say(f"\nWhat {DEFAULT_MODEL} recommends next:")
    print_list(model, top)
    say("\nNow try your own log: nptas evaluate clicks.csv")


def _serve(sessions: int, seed: int, port: int) -> None:
    require_extra()
    from nptas.serving.server import Address, Options, serve
    from nptas.serving.simulation import Simulation
    from nptas.serving.state.opening import Start
    from nptas.serving.web.guard import Guard

    address = Address.free("127.0.0.1", port)
    with tempfile.TemporaryDirectory(prefix="nptas-demo-") as folder:
        file = Path(folder, "demo.nptas")
        with progress_bar("Simulating"):
            site = Simulation(sessions, seed)
            create(DEFAULT_MODEL).fit(site.morning).save(file)
        guard = Guard(address.ip, None, None, ())
        options = Options(address=address, guard=guard, simulation=site.play)
        note("Open the address below in a browser. Ctrl-C stops the server and removes its state.")
        serve(Path(folder), Start(file), options)
