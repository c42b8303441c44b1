"""`nptas recommend`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from nptas.cli.log_options import LogOptions
from nptas.cli.output import JsonFlag, note, print_json, print_table, say
from nptas.cli.progress import progress_bar
from nptas.cli.work_options import RayAddress
from nptas.errors import NptasError
from nptas.files import check_target
from nptas.models.registry import load

if TYPE_CHECKING:
    from nptas.models.base import Model
    from nptas.models.explanation import Explanation
    from nptas.models.interface import Recommendations

Several = Annotated[list[str] | None, Parameter(negative="")]


def run(
    file: Path,
    /,
    *items: str,
    k: Annotated[int, Parameter(name="-k")] = 10,
    explain: Annotated[bool, Parameter(negative="")] = False,
    exclude: Several = None,
    only: Several = None,
    category: Several = None,
    max_age: str | None = None,
    sessions: str | None = None,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    ray: RayAddress = None,
    options: LogOptions | None = None,
    json: JsonFlag = False,
) -> None:
    """Recommend what follows a session's items, or each session of a log.

    Parameters
    ----------
    file
        A model file from `nptas fit`.
    items
        The session's items, from first to last.
    k
        How many items to list.
    explain
        Say why each item is there.
    exclude
        Never list this item.
    only
        List only the items named this way.
    category
        List only items of the categories named this way.
    max_age
        List only items published this recently, such as 2d.
    sessions
        A click log: recommend for each of its sessions. It may be larger than memory.
    output
        The .parquet or .csv file for the lists of --sessions.
    """
    filters: Any = {"exclude": exclude, "only": only, "categories": category, "max_age": max_age}
    if sessions is None and output is None and ray is None:
        _for_one(load(file), list(items), k, filters, explain, json)
        return
    if sessions is None or output is None or items or explain:
        raise NptasError("--sessions, -o and any --ray go together, without items or --explain")
    from nptas.clicks.reading.shards import read_shards
    from nptas.models.batchfile import write_lists
    from nptas.tables import check_table_path

    options = options or LogOptions()
    check_target(output, inputs=[file, sessions, options.catalog])
    check_table_path(output)
    with progress_bar("Reading") as progress:
        shards = read_shards(sessions, options, note, options.catalog)
        written = write_lists(load(file), shards, output, k, filters, ray, progress)
    if json:
        print_json({"file": str(output), **written._asdict()})
    else:
        say(f"Wrote the lists of {written.sessions:,} sessions to {output}.")


def print_list(model: "Model", top: "Recommendations | Explanation") -> None:
    from nptas.models.explanation import Explanation, title_of

    columns: dict[str, Any] = {"#": range(1, len(top.items) + 1), "item": top.items}
    if any(titles := [title_of(model.store, item) or "" for item in top.items]):
        columns["title"] = titles
    columns["score"] = [f"{score:.4g}" for score in top.scores]
    if isinstance(top, Explanation):
        columns["why"] = [reason.why for reason in top.reasons]
    print_table(list(columns), zip(*columns.values(), strict=True), "r")


def _for_one(model: "Model", items: list[str], k: int, filters: Any, why: bool, json: bool) -> None:
    if unknown := [item for item in items if model.store.items.find(item) is None]:
        note(f"Not in the model: {', '.join(unknown)}")
    if unknown := [c for c in filters["categories"] or () if c not in model.store.category_codes]:
        note(f"No clicked item has the category: {', '.join(unknown)}")
    top = model.explain(items, k, **filters) if why else model.recommend(items, k, **filters)
    if json:
        print_json(top)
    else:
        print_list(model, top)
