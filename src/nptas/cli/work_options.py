"""The options of commands that run long."""

from typing import Annotated

from cyclopts import Parameter, validators

POSITIVE = Parameter(validator=validators.Number(gte=1))
RayAddress = Annotated[
    str | None,
    Parameter(name="--ray", help="Work on the running Ray cluster at HOST:PORT, or auto."),
]
