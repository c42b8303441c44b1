"""The `nptas` command. Each command's module imports its heavy parts only when it runs."""

import gc
import sys

from cyclopts import App

from nptas.cli.output import fail
from nptas.errors import NptasError

COMMANDS = (
    "demo",
    "inspect",
    "fit",
    "recommend",
    "evaluate",
    "tune",
    "reproduce",
    "serve",
    "export",
)

app = App(
    name="nptas",
    help="Recommend the next article or product from the clicks of the current session.",
    result_action="return_value",
)
for position, command in enumerate(COMMANDS):
    app.command(f"nptas.cli.{command}:run", name=command, sort_key=position)


def main() -> None:
    # Python's collector would walk Numba's objects while they load and again at exit, which is a
    # quarter of a short command's time.
    gc.set_threshold(200_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if not set(sys.argv[1:2]) & set(COMMANDS):
        for name in COMMANDS:
            app[name]  # imports it, so that the list of commands can say what it does
    try:
        app()
    except (NptasError, OSError) as error:
        fail(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
