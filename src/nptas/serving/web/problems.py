"""How errors become answers."""

import msgspec

from nptas.errors import NptasError
from nptas.serving.state.journal import JournalError
from nptas.serving.web.schemas import Problem

EXPECTED = (NptasError, msgspec.MsgspecError, UnicodeError, RecursionError)
_BEFORE_THE_BODY = (401, 403, 404, 405, 413)


class RefusalError(NptasError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def answer_to(error: Exception) -> tuple[int, dict[str, str], bytes]:
    """The status, headers and body for one of the EXPECTED errors."""
    status, headers, message = 400, {}, str(error)
    if isinstance(error, RefusalError):
        status = error.status
        if status == 401:
            headers["www-authenticate"] = "Bearer"
        if status in _BEFORE_THE_BODY:  # Granian may hang up, and the next request would be lost
            headers["connection"] = "close"
    elif isinstance(error, JournalError):
        status, headers["retry-after"] = 503, "1"
        # The cause names paths and hosts, so it is for the log and the status page.
        message = "not stored: the journal is unavailable. Try again, with the same event ids"
    return status, headers, msgspec.json.encode(Problem(message))
