"""`nptas serve`"""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

from nptas.cli.model_options import MODEL_HELP, ParamFiles, Settings, build_model, parse_settings
from nptas.clicks.times import parse_duration
from nptas.errors import MissingExtraError, NptasError, how_to_install
from nptas.models import paramfile

if TYPE_CHECKING:
    from nptas.serving.state.opening import Start

DEFAULT_STATE = Path("nptas-state")
DEFAULT_PORT = 8000

_ACCESS = Parameter(group=Group("Access", sort_key=1), negative="")
_STORAGE = Parameter(group=Group("Storage", sort_key=2), negative="")


def run(
    file: Path | None = None,
    /,
    *,
    model: Annotated[
        str | None, Parameter(help=f"For a start without a file. {MODEL_HELP}")
    ] = None,
    settings: Settings = None,
    params: ParamFiles = None,
    new_share: float = 0.0,
    refit_every: str = "1h",
    host: Annotated[str, _ACCESS] = "127.0.0.1",
    port: Annotated[int, _ACCESS] = DEFAULT_PORT,
    client_key: Annotated[str | None, _ACCESS, Parameter(env_var="NPTAS_CLIENT_KEY")] = None,
    admin_key: Annotated[str | None, _ACCESS, Parameter(env_var="NPTAS_ADMIN_KEY")] = None,
    allow_origin: Annotated[list[str] | None, _ACCESS] = None,
    state: Annotated[Path, _STORAGE] = DEFAULT_STATE,
    journal: Annotated[str | None, _STORAGE, Parameter(env_var="NPTAS_JOURNAL")] = None,
    allow_volatile_journal: Annotated[bool, _STORAGE] = False,
    snapshot_every: Annotated[str, _STORAGE] = "10m",
) -> None:
    """Take clicks and give recommendations over HTTP.

    Parameters
    ----------
    file
        A model file. Its clicks seed an empty state; later it gives only parameters and weights.
    new_share
        The share of slots, from 0 to 1, for new catalogue items that nobody has clicked.
    refit_every
        How often to refit on the clicks held, or "never".
    host
        The address to listen on. Any but loopback needs both keys.
    port
        0 picks a free one.
    client_key
        The key for recording and recommending.
    admin_key
        The key for everything.
    allow_origin
        An origin whose pages may call the server, such as `https://example.com`. Repeat for more.
    state
        The folder for the journal and its snapshot.
    journal
        The URL of a Redis, which replicas share in place of a state folder.
    allow_volatile_journal
        Accept a Redis that could lose acknowledged clicks in a crash.
    snapshot_every
        How often to save a snapshot and trim the journal.
    """
    require_extra()
    from nptas.serving.server import Address, Options, serve
    from nptas.serving.web.guard import Guard

    if not 0 <= new_share <= 1:
        raise NptasError(f"--new-share is from 0 to 1, such as 0.05, not {new_share:g}")
    options = Options(
        guard=Guard(host, client_key, admin_key, allow_origin or ()),
        address=Address.free(host, port),
        new_share=new_share,
        snapshot_every=_interval(snapshot_every),
        refit_every=_interval(refit_every),
    )
    start = _start(file, model, settings, params)
    serve(journal or state, start, options, volatile=allow_volatile_journal)


def require_extra() -> None:
    if not all(map(find_spec, ("granian", "litestar", "prometheus_client"))):
        raise MissingExtraError(f"the server needs more packages: {how_to_install('serve')}")


def _start(file: Path | None, model: str | None, settings: Settings, params: ParamFiles) -> "Start":
    from nptas.serving.state.opening import Start

    def settings_for(name: str) -> dict[str, Any]:
        build_model(name, settings, params)  # for its errors
        tables = (paramfile.read(path)[name] for path in params or ())
        stored = {key: value for table in tables for key, value in table.items()}
        return stored | parse_settings([name], settings)[name]

    if model is not None or (params and file is None):
        model = build_model(model, settings, params).label
    return Start(file, model, settings_for)


def _interval(text: str) -> float:
    seconds = math.inf if text.strip().lower() == "never" else parse_duration(text)
    if seconds < 0.1:
        raise NptasError(f'{text!r} is too short an interval: give one such as 10m, or "never"')
    return seconds
