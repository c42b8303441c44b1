"""`nptas tune`"""

import math
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from nptas.cli.log_options import LogOptions
from nptas.cli.model_options import MODEL_HELP, Settings, parse_settings
from nptas.cli.output import JsonFlag, note, print_json, print_table, say
from nptas.cli.progress import progress_bar
from nptas.cli.work_options import POSITIVE, RayAddress
from nptas.clicks.times import format_time, parse_duration, parse_time
from nptas.errors import require_extra
from nptas.files import check_target
from nptas.models import paramfile, registry

USUAL_TRIALS = 50


def run(
    log: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    model: Annotated[str, Parameter(help=MODEL_HELP)] = registry.DEFAULT_MODEL,
    settings: Settings = None,
    trials: Annotated[int | None, POSITIVE] = None,
    timeout: str | None = None,
    metric: str = "ndcg@20",
    test_from: str | None = None,
    test_until: str | None = None,
    validate_from: str | None = None,
    protocol: Literal["static", "hourly", "live"] = "live",
    lag: str = "0",
    targets: Literal["all", "last"] = "all",
    cases: Annotated[int, POSITIVE] = 20_000,
    seed: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))] = 0,
    parallel: Annotated[int, POSITIVE] = 4,
    ray: RayAddress = None,
    options: LogOptions | None = None,
    json: JsonFlag = False,
) -> None:
    """Search for a model's best parameters, without looking at the test period.

    Parameters
    ----------
    log
        A file, folder or glob of clicks.
    output
        The TOML file to write, for --params. Trials are kept beside it, so a search resumes.
    trials
        How many trials in all. By default 50, or no limit with --timeout.
    timeout
        Begin no more trials after this long, such as 10m.
    metric
        What to maximise: hr, ndcg or mrr at a list length.
    test_from
        Use no click from this time on. By default the last tenth, which `evaluate` tests on.
    test_until
        Where the test period ends. Validation is made about as long.
    validate_from
        Validate on the sessions that begin from this time until the test period.
    protocol
        What the model knows when asked.
    lag
        How long clicks take to reach the model, such as 5m.
    targets
        Predict every next click, or only each session's last.
    cases
        Score each trial on at most this many cases, evenly spread.
    seed
        Another seed gives another search.
    parallel
        How many trials are chosen at once, and so can run at once on a cluster.
    """
    require_extra("study", "tune", "optuna")
    from nptas.study.jobs import open_runner
    from nptas.study.periods import MAIN_LOG, Period, usual_validation
    from nptas.study.tuning import Search, parse_metric, run_searches

    options = options or LogOptions()
    target = check_target(output, inputs=[log, options.catalog])
    ((model, texts),) = parse_settings([model], settings).items()
    given = registry.create(model, **texts).given.as_dict()
    fixed = {name: given[name] for name in texts}
    parse_metric(metric)
    seconds, delay = math.inf if timeout is None else parse_duration(timeout), parse_duration(lag)
    since, begin, end = (
        None if when is None else parse_time(when)
        for when in (validate_from, test_from, test_until)
    )
    if trials is None and timeout is None:
        trials = USUAL_TRIALS

    with progress_bar("Reading") as progress:
        clicks = options.read(log)
        since, until = usual_validation(clicks, since, begin, end)
        period = Period(-math.inf, since, until, protocol, targets, delay, validation_cases=cases)
        search = Search(period, model, fixed, metric, seed)
        folder = target.with_name(f"{target.name}.trials")
        resumed = folder.exists()
        with open_runner({MAIN_LOG: clicks}, folder, ray, progress) as runner:
            run_searches([search], runner, trials, seconds, parallel)

    first, best, cases = search.trials[0], search.best, search.default_figures["cases"]
    summary = [
        f"{search.metric} {best.score:.4f} after {len(search.trials)} trials;"
        f" the defaults score {first.score:.4f}.",
        f"Validated {protocol} on {cases:,} cases from {format_time(since)}"
        f" until {format_time(until)}.",
    ]
    paramfile.write(output, model, search.best_params, summary)
    if resumed:
        note(f"Resumed from {folder}; new trials: {runner.computed}.")
    if json:
        scores = {"metric": search.metric, "score": best.score, "default_score": first.score}
        span = {"validate_from": format_time(since), "validate_until": format_time(until)}
        found = {"model": model, "file": str(output), "params": search.best_params}
        tried = [trial._asdict() for trial in search.trials]
        print_json(found | scores | span | {"cases": cases, "trials": tried})
        return
    say("\n".join([f"Saved the best parameters of {model} to {output}.", *summary, ""]))
    rows = ([name, value, first.params[name]] for name, value in best.params.items())
    print_table(["parameter", "best", "default"], rows, "lrr")
