"""`nptas fit`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from nptas.cli.log_options import LogOptions
from nptas.cli.model_options import MODEL_HELP, ParamFiles, Settings, build_model
from nptas.cli.output import JsonFlag, print_json, print_table, say
from nptas.cli.progress import progress_bar
from nptas.files import check_target
from nptas.models.registry import DEFAULT_MODEL

_MODEL_HELP = f"{MODEL_HELP} By default that of --params, or {DEFAULT_MODEL}."


def run(
    log: str,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    model: Annotated[str | None, Parameter(help=_MODEL_HELP)] = None,
    params: ParamFiles = None,
    settings: Settings = None,
    options: LogOptions | None = None,
    json: JsonFlag = False,
) -> None:
    """Learn from a click log and save the model.

    Parameters
    ----------
    log
        A file, folder or glob of clicks.
    output
        The model file to write.
    """
    options = options or LogOptions()
    check_target(output, inputs=[log, options.catalog, *(params or ())])
    chosen = build_model(model, settings, params)
    with progress_bar("Reading") as progress:
        clicks = options.read(log)
        progress(f"Fitting {chosen.label}", 0, None)
        chosen.fit(clicks)
        progress("Saving", 0, None)
        chosen.save(output)
    state, values = chosen.store.index.state, chosen.params.as_dict()
    held = {name: int(state[name]) for name in ("clicks", "sessions")}
    if json:
        items = len(clicks.item_ids)
        print_json(
            {"model": chosen.label, "file": str(output), **held, "items": items, "params": values}
        )
        return
    size = "{clicks:,} clicks in {sessions:,} sessions".format(**held)
    say(f"Saved {chosen.label} to {output}: {size}.")
    given = chosen.given.as_dict()
    rows = (
        (
            name,
            f"{value:g}" if isinstance(value, float) else value,
            "chosen by fit" * (given[name] is None),
        )
        for name, value in values.items()
        if value is not None and name != "context_values"
    )
    print_table(["parameter", "value", ""], rows)
