"""What a journal does, whether it is in SQLite or in Redis."""

from typing import IO, NamedTuple, Protocol

from nptas.errors import NptasError
from nptas.serving.state.snapshots import Capture

ENTRIES_AT_ONCE = 256


class JournalError(NptasError):
    """The journal cannot be reached, read or written."""


class OutdatedError(JournalError):
    """The journal does not go on from this position. Start again from its snapshot."""


class Page(NamedTuple):
    entries: list[bytes]  # the next ones, in order
    at_end: bool  # if so, and only then, a given entry was appended: it is the last of `entries`
    trimmed: int  # no entry up to this position is stored any more


class Journal(Protocol):
    """A snapshot, and entries numbered from 1. One thread may `exchange` while another does the
    rest. What a method has written is on disk when it returns."""

    name: str  # for people, without a password
    shared: bool  # whether other servers write to it too

    def open_snapshot(self) -> IO[bytes] | None:
        """The latest snapshot, or None if the journal has never been seeded."""

    def attach(self) -> None:
        """Follow the journal as it is now. Call before reading a snapshot to go on from."""

    def seed(self, capture: Capture) -> None:
        """Give a journal that has never had an entry its first snapshot, or another first one.

        Does nothing if another server has done so since `attach`.
        """

    def exchange(self, after: int, entry: bytes | None = None, forgets: bool = False) -> Page:
        """Read the entries after a position and, if that reaches the end, append one."""

    def save(self, capture: Capture) -> None:
        """Replace the snapshot, unless there is a later one."""

    def trim(self, position: int, erase: bool = False) -> None:
        """Drop the entries that a saved snapshot includes; with `erase`, every trace of them."""

    def claim(self, job: str, seconds: float) -> bool:
        """Whether this server should do a job that one is enough for, in the time given."""

    def close(self) -> None: ...
