"""The errors that nptas raises on purpose. The command line prints them without a traceback."""

from importlib.util import find_spec


class NptasError(ValueError):
    """Something the caller can put right; the message says what."""


class LogError(NptasError):
    """A click log or catalogue that cannot be read or used."""


class ModelFileError(NptasError):
    """A model file that is missing, damaged or from a newer release."""


class MissingExtraError(NptasError):
    """A feature whose optional packages are not installed."""


def require_extra(extra: str, feature: str, *modules: str) -> None:
    if any(find_spec(module) is None for module in modules):
        raise MissingExtraError(f"{feature} needs the {extra} extra: {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    return f'run pip install "nptas[{extra}]" where nptas is installed, or ".[{extra}]" in a clone'
