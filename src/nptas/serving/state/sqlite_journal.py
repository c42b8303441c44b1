"""The journal of one machine: a folder with an SQLite database and a snapshot."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nptas.errors import NptasError
from nptas.files import replacing
from nptas.serving.state.events import FORMAT, check_format
from nptas.serving.state.journal import ENTRIES_AT_ONCE, JournalError, OutdatedError, Page
from nptas.serving.state.snapshots import Capture

_SCHEMA = f"""
BEGIN;
CREATE TABLE entries (position INTEGER PRIMARY KEY, events BLOB NOT NULL);
CREATE TABLE trimmed (position INTEGER NOT NULL);
INSERT INTO trimmed VALUES (0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_TRIM_STEP = 200  # entries; new ones wait for no more than this


class SqliteJournal:
    shared = False

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        folder = folder.expanduser()
        self.name = str(folder)
        self._snapshot, database = folder / "snapshot.nptas", folder / "journal.sqlite"
        self._turn = threading.Lock()
        self._end: int | None = None  # once known; only the folder's owner can know it
        self._trimmed = 0
        self._owner = None if read_only else _own(folder)
        if read_only and not self._snapshot.is_file():
            raise NptasError(f"{folder} is not the state folder of a server")
        with self._using():
            self._db = sqlite3.connect(database, isolation_level=None, check_same_thread=False)
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            check_format(found, database)
            if found == 0 and self._snapshot.exists():
                raise NptasError(f"{database} is missing: {self._advice}")
            for setting in "journal_mode=WAL", "synchronous=FULL", "fullfsync=1", "secure_delete=1":
                self._db.execute(f"PRAGMA {setting}")
            if found == 0:
                self._db.executescript(_SCHEMA)
            if not read_only:  # what a crash left may hold forgotten sessions
                self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                for draft in folder.glob(f".{self._snapshot.name}.*.tmp"):
                    draft.unlink()

    @property
    def _advice(self) -> str:
        return f"restore {self.name} from a backup, or name another folder with --state"

    def attach(self) -> None:
        self._end = None

    def open_snapshot(self) -> IO[bytes] | None:
        return self._snapshot.open("rb") if self._snapshot.exists() else None

    def seed(self, capture: Capture) -> None:
        page = self.exchange(0)
        if page.entries:
            raise NptasError(f"{self._snapshot} is missing: {self._advice}")
        self.save(capture)

    def exchange(self, after: int, entry: bytes | None = None, forgets: bool = False) -> Page:
        with self._using():
            entries = [] if after == self._end else self._read(after)
            at_end = len(entries) < ENTRIES_AT_ONCE
            if at_end and self._owner is not None:
                end, self._end = after + len(entries), None
                if entry is not None:
                    end += 1
                    self._db.execute("INSERT INTO entries VALUES (?, ?)", (end, entry))
                    entries.append(entry)
                self._end = end
            return Page(entries, at_end, self._trimmed)

    def _read(self, after: int) -> list[bytes]:
        query = "SELECT events FROM entries WHERE position > ? ORDER BY position LIMIT ?"
        entries = [entry for (entry,) in self._db.execute(query, (after, ENTRIES_AT_ONCE))]
        (self._trimmed,) = self._db.execute("SELECT position FROM trimmed").fetchone()
        if after < self._trimmed:
            raise OutdatedError(f"{self._snapshot} is missing or too old: {self._advice}")
        return entries

    def save(self, capture: Capture) -> None:
        with replacing(self._snapshot) as draft, draft.open("w+b") as file:
            capture.write_to(file)

    def trim(self, position: int, erase: bool = False) -> None:
        for upto in (*range(self._trimmed + _TRIM_STEP, position, _TRIM_STEP), position):
            with self._using(), self._db:
                self._db.execute("BEGIN")
                self._db.execute("DELETE FROM entries WHERE position <= ?", (upto,))
                self._db.execute("UPDATE trimmed SET position = max(position, ?)", (upto,))
            time.sleep(0.01 * (upto < position))
        if erase:
            with self._using():
                busy, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if busy:
                raise JournalError(f"another program is reading the journal in {self.name}")
        self._trimmed = max(self._trimmed, position)

    def claim(self, job: str, seconds: float) -> bool:
        return True

    def close(self) -> None:
        with self._turn:
            self._db.close()
            if self._owner is not None:
                self._owner.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except sqlite3.Error as error:
            raise JournalError(f"cannot use the journal in {self.name}: {error}") from error


def _own(folder: Path) -> sqlite3.Connection:
    """A lock that ends with the process, however that ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = sqlite3.connect(folder / "lock", timeout=1, check_same_thread=False)
        lock.execute("PRAGMA journal_mode=OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except (OSError, sqlite3.Error) as error:
        if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise NptasError(
                f"another server is using {folder}. Give each its own --state, or let them share"
                " clicks with --journal redis://…"
            ) from None
        raise NptasError(f"cannot keep the server's state in {folder}: {error}") from error
    return lock
