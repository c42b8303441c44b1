"""`nptas evaluate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from nptas.cli.log_options import LogOptions
from nptas.cli.model_options import MODEL_HELP, ParamFiles, Settings, build_models
from nptas.cli.output import JsonFlag, note, print_json, print_table, say
from nptas.cli.progress import progress_bar
from nptas.errors import NptasError, require_extra
from nptas.files import check_target
from nptas.models.registry import DEFAULT_MODEL

if TYPE_CHECKING:
    from nptas.evaluation.results import Evaluation

USUAL_MODELS = tuple(dict.fromkeys((DEFAULT_MODEL, "nptas", "stan", "trending")))
_MODEL_HELP = f"{MODEL_HELP} By default those of --params, or {', '.join(USUAL_MODELS)}."


def run(
    log: str,
    /,
    *,
    test: str | None = None,
    test_from: str | None = None,
    test_until: str | None = None,
    model: Annotated[tuple[str, ...], Parameter(negative="", help=_MODEL_HELP)] = (),
    params: ParamFiles = None,
    settings: Settings = None,
    protocol: Literal["static", "hourly", "live"] | None = None,
    lag: str = "0",
    targets: Literal["all", "last"] = "all",
    k: Annotated[tuple[int, ...], Parameter(name="-k", negative="")] = (5, 10, 20),
    ranks: Path | None = None,
    report: Path | None = None,
    options: LogOptions | None = None,
    json: JsonFlag = False,
) -> None:
    """Compare models on a click log. With no split given, its last tenth is held out.

    Parameters
    ----------
    log
        A file, folder or glob of clicks.
    test
        A separate log to test on.
    test_from
        Test on the sessions that begin at or after this time (ISO 8601 or Unix seconds).
    test_until
        Test on the sessions that begin before this time.
    protocol
        What models know when asked. By default live, or static with --test.
    lag
        How long clicks take to reach the models, such as 5m.
    targets
        Predict every next click, or only each session's last.
    k
        A list length to score.
    ranks
        Write each case's ranks to this .csv or .parquet file.
    report
        Write tables and figures to this HTML file.
    """
    from nptas.evaluation.evaluate import evaluate
    from nptas.tables import check_table_path

    options = options or LogOptions()
    inputs = [log, test, options.catalog, *(params or ())]
    if ranks:
        check_target(ranks, inputs)
        check_table_path(ranks)
    if report:
        check_target(report, inputs)
        require_extra("study", "--report", "matplotlib", "jinja2")
        if report.suffix.lower() not in (".html", ".htm"):
            raise NptasError(f"a report is a web page: end the name {report} in .html")
    models = build_models(model, settings, params, USUAL_MODELS)
    with progress_bar("Reading") as progress:
        evaluation = evaluate(
            models,
            options.read(log),
            test=None if test is None else options.read(test),
            test_from=test_from,
            test_until=test_until,
            protocol=protocol,
            lag=lag,
            targets=targets,
            k=k,
            progress=progress,
        )
    for text in evaluation.notes:
        note(text)
    if json:
        print_json(evaluation.as_dict())
    else:
        print_evaluation(evaluation)
    if ranks:
        evaluation.write_ranks(ranks)
    if report:
        from nptas.study.report.of_evaluation import evaluation_page

        evaluation_page(evaluation, Path(log).resolve().name).write(report)


def print_evaluation(evaluation: "Evaluation") -> None:
    headers, rows = evaluation.table()
    print_table(headers, rows, "l" + "r" * (len(headers) - 1))
    if len(evaluation.results) > 1:
        say()
        print_table(*evaluation.comparison_table())
