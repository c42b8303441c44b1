"""`nptas reproduce`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from nptas.cli.log_options import LogOptions
from nptas.cli.output import JsonFlag, print_json, print_table, say
from nptas.cli.progress import progress_bar
from nptas.cli.work_options import POSITIVE, RayAddress
from nptas.errors import NptasError, require_extra


def run(
    data_set: Literal["globo", "adressa"],
    path: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    quick: Annotated[bool, Parameter(negative="")] = False,
    trials: Annotated[int | None, POSITIVE] = None,
    neural: bool = True,
    neural_trials: Annotated[int | None, POSITIVE] = None,
    seeds: Annotated[int | None, POSITIVE] = None,
    ray: RayAddress = None,
    options: LogOptions | None = None,
    json: JsonFlag = False,
) -> None:
    """Run the NPTAS paper's experiments, and report which of its claims hold.

    Parameters
    ----------
    data_set
        Whose set-up to follow.
    path
        The data set's folder, as downloaded.
    output
        The folder for the report, its figures and tables. A run that finds results there resumes.
    quick
        Try everything on a sample, in a few minutes.
    trials
        Tuning trials for each neighbor model, fold and protocol. By default 40.
    neural
        Train GRU4Rec, STAMP and SR-GNN.
    neural_trials
        Tuning trials for each neural model and fold. By default they are not tuned.
    seeds
        Train each neural model this many times, and give the spread.
    """
    require_extra("study", "reproduce", "optuna", "matplotlib", "jinja2")
    if neural:
        require_extra("neural", "reproduce without --no-neural", "torch")
    from nptas.study.claims import judge
    from nptas.study.design import DATA_SETS, QUICK, Budget
    from nptas.study.experiments import run_study
    from nptas.study.report.of_study import study_page

    folder = output.expanduser()
    if folder.exists() and not folder.is_dir():
        raise NptasError(f"cannot write to {output}: it is not a folder")
    asked = {"trials": trials, "neural": neural, "neural_trials": neural_trials, "seeds": seeds}
    given: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    budget = replace(QUICK if quick else Budget(), **given)
    report = folder / "report.html"
    with progress_bar("Reading") as progress:
        clicks = replace(options or LogOptions(), preset=data_set).read(path)
        findings = run_study(clicks, DATA_SETS[data_set], budget, folder / "jobs", ray, progress)
        progress("Writing the report", 0, None)
        claims = judge(findings.scores)
        page = study_page(findings, claims, Path(path).resolve().name)
        page.write_parts(folder)
        page.write(report)
    if json:
        print_json({"report": str(report), "claims": [claim._asdict() for claim in claims]})
        return
    print_table(["claim", "verdict"], (claim[:2] for claim in claims))
    say(f"\nThe report is {report}.")
