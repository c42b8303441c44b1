"""The journal that replicas share: a Redis stream, with the snapshot beside it.

Entry n has the stream id 0-n. Scripts make each step atomic.
"""

import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from nptas.errors import NptasError
from nptas.serving.state.events import FORMAT, check_format
from nptas.serving.state.journal import ENTRIES_AT_ONCE, JournalError, OutdatedError, Page
from nptas.serving.state.snapshots import Capture

_KEYS = _STATE, _STREAM = "nptas:state", "nptas:journal"
_SNAPSHOTS = "nptas:snapshot:"  # and then its position, and a name
_CHUNK = 1 << 19
_UPLOAD_SECONDS = 600  # after which the chunks of an abandoned snapshot go away
_FOLLOWER_SECONDS = 0.5  # entries stay this long after a snapshot, for replicas about to read them
_DURABLE = {"appendonly": "yes", "appendfsync": "always", "no-appendfsync-on-rewrite": "no"}

# A restart, a failover or a flush may have lost entries, so each one begins a new era.
_ERA = """
local era = string.match(redis.call('INFO', 'server'), 'run_id:%x+')
    .. (redis.call('HGET', KEYS[1], 'id') or '')
"""
_SAME_ERA = _ERA + "if era ~= ARGV[1] then return false end\n"
_EXCHANGE = f"""{_SAME_ERA}
local trimmed = tonumber(redis.call('HGET', KEYS[1], 'trimmed'))
if tonumber(ARGV[2]) < trimmed then return false end
local entries = redis.call('XRANGE', KEYS[2], '(0-' .. ARGV[2], '+', 'COUNT', {ENTRIES_AT_ONCE})
for at, entry in ipairs(entries) do entries[at] = entry[2][2] end
if #entries < {ENTRIES_AT_ONCE} and ARGV[3] ~= '' then
    redis.call('XADD', KEYS[2], '0-*', 'events', ARGV[3], 'padding', string.rep(' ', ARGV[4]))
end
return {{trimmed, entries}}
"""
_SEED = f"""{_ERA}
local old, position = unpack(redis.call('HMGET', KEYS[1], 'snapshot', 'position'))
local used = old and (position ~= '0' or redis.call('XLEN', KEYS[2]) > 0)
if used or era ~= ARGV[1] then return redis.call('UNLINK', KEYS[3]) end
if redis.call('PERSIST', KEYS[3]) == 0 then return false end
redis.call('UNLINK', KEYS[2], old or KEYS[2])
return redis.call('HSET', KEYS[1], 'format', {FORMAT}, 'id', KEYS[3], 'snapshot', KEYS[3],
    'position', 0, 'trimmed', 0)
"""
_SAVE = f"""{_SAME_ERA}
local old, position = unpack(redis.call('HMGET', KEYS[1], 'snapshot', 'position'))
if tonumber(position) >= tonumber(ARGV[2]) then return redis.call('UNLINK', KEYS[3]) end
if redis.call('PERSIST', KEYS[3]) == 0 then return false end
redis.call('HSET', KEYS[1], 'snapshot', KEYS[3], 'position', ARGV[2])
return redis.call('UNLINK', old)
"""
_TRIM = f"""{_SAME_ERA}
if tonumber(redis.call('HGET', KEYS[1], 'trimmed')) >= tonumber(ARGV[2]) then return 0 end
redis.call('XTRIM', KEYS[2], 'MINID', string.format('0-%d', ARGV[2] + 1))
return redis.call('HSET', KEYS[1], 'trimmed', ARGV[2])
"""


class RedisJournal:
    shared = True

    def __init__(self, url: str, *, volatile: bool = False) -> None:
        """`volatile` accepts a Redis that may lose what it has acknowledged."""
        try:
            parts = urlsplit(url)
            self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
            # A command that timed out may still have run, so none is sent twice.
            self._redis: Any = redis.Redis.from_url(
                url, socket_timeout=10, socket_connect_timeout=2, retry=Retry(NoBackoff(), 0)
            )
        except ValueError as error:
            raise NptasError(
                "--journal takes a URL such as redis://host:6379/0, rediss://… or unix://…"
            ) from error
        self._volatile = volatile
        self._era = b""
        self._node_bytes = 4096
        self._exchange = self._redis.register_script(_EXCHANGE)

    def attach(self) -> None:
        with self._using():
            version = str(self._redis.info("server")["redis_version"])
            if int(version.partition(".")[0]) < 7:
                raise JournalError(f"{self.name} runs Redis {version}; nptas needs 7 or later")
            era = self._redis.eval(_ERA + "return era", 1, _STATE)
            self._check_settings()
            check_format(int(self._redis.hget(_STATE, "format") or FORMAT), self.name)
            self._era = era

    def _check_settings(self) -> None:
        try:
            found = self._redis.config_get(*_DURABLE, "maxmemory*", "stream-node-max-bytes")
        except redis.ResponseError:
            wrong = ["it does not answer CONFIG GET, so its settings are unknown"]
        else:
            self._node_bytes = int(found["stream-node-max-bytes"])
            wrong = [f"set {name} {v}" for name, v in _DURABLE.items() if found[name] != v]
            if found["maxmemory"] != "0" and found["maxmemory-policy"] != "noeviction":
                wrong.append("set maxmemory-policy noeviction")
        if wrong and not self._volatile:
            raise JournalError(
                f"{self.name} could lose acknowledged clicks: {'; '.join(wrong)}."
                " To accept that risk, pass --allow-volatile-journal."
            )

    def open_snapshot(self) -> IO[bytes] | None:
        with self._using():
            while key := self._redis.hget(_STATE, "snapshot"):
                file = tempfile.TemporaryFile()  # noqa: SIM115
                for number in range(self._redis.llen(key)):
                    file.write(self._redis.lindex(key, number) or b"")
                if self._redis.hget(_STATE, "snapshot") == key:  # not replaced meanwhile
                    file.seek(0)
                    return file
                file.close()
        return None

    def seed(self, capture: Capture) -> None:
        with self._using():
            self._run(_SEED, [self._upload(capture)], self._era)

    def exchange(self, after: int, entry: bytes | None = None, forgets: bool = False) -> Page:
        # Redis frees a stream a node at a time, and trimmed entries linger in the last one. An
        # entry that fills a node of its own leaves nothing behind when it is trimmed.
        padding = self._node_bytes * forgets
        with self._using():
            answer = self._exchange(_KEYS, (self._era, after, entry or b"", padding))
        if answer is None:
            raise OutdatedError(f"{self.name} was restarted, or has moved on")
        trimmed, entries = answer
        at_end = len(entries) < ENTRIES_AT_ONCE
        return Page([*entries, entry] if at_end and entry else entries, at_end, trimmed)

    def save(self, capture: Capture) -> None:
        position = capture.bookmark.position
        with self._using():
            try:
                self._run(_SAVE, [self._upload(capture)], self._era, position)
            except JournalError:  # a later snapshot's erasure may have dropped the upload
                if int(self._redis.hget(_STATE, "position") or 0) <= position:
                    raise

    def trim(self, position: int, erase: bool = False) -> None:
        time.sleep(_FOLLOWER_SECONDS)
        with self._using():
            self._run(_TRIM, [], self._era, position)
            if erase:
                self._drop_uploads_before(position)
                with suppress(redis.ResponseError):  # a hosted Redis decides this for itself
                    self._rewrite_append_only_file()

    def _drop_uploads_before(self, position: int) -> None:
        """A replica that died while saving has left part of an earlier snapshot behind."""
        for key in self._redis.scan_iter(f"{_SNAPSHOTS}*:*", count=1000):
            if int(key.split(b":")[2]) < position and self._redis.ttl(key) >= 0:
                self._redis.unlink(key)

    def _rewrite_append_only_file(self) -> None:
        def settled() -> Any:
            while True:
                found = self._redis.info("persistence")
                if not (found["aof_rewrite_in_progress"] or found["aof_rewrite_scheduled"]):
                    return found
                time.sleep(0.05)

        if settled()["aof_enabled"]:
            with suppress(redis.ResponseError):  # another replica has just asked
                self._redis.bgrewriteaof()
            if settled()["aof_last_bgrewrite_status"] != "ok":
                raise JournalError(f"{self.name} could not rewrite its append-only file")

    def claim(self, job: str, seconds: float) -> bool:
        with self._using():
            return bool(self._redis.set(f"nptas:claim:{job}", 1, nx=True, px=int(seconds * 1000)))

    def close(self) -> None:
        self._redis.close()

    def _upload(self, capture: Capture) -> str:
        key = f"{_SNAPSHOTS}{capture.bookmark.position}:{secrets.token_hex(8)}"
        with tempfile.TemporaryFile() as file:
            capture.write_to(file)
            file.seek(0)
            for count, chunk in enumerate(iter(lambda: file.read(_CHUNK), b""), 1):
                steps = self._redis.pipeline().rpush(key, chunk).expire(key, _UPLOAD_SECONDS)
                if steps.execute()[0] != count:
                    self._redis.unlink(key)
                    raise JournalError(f"{self.name} lost part of a snapshot on its way in")
        return key

    def _run(self, script: str, keys: list[str], *arguments: bytes | int) -> None:
        if self._redis.eval(script, len(_KEYS) + len(keys), *_KEYS, *keys, *arguments) is None:
            for key in keys:
                self._redis.unlink(key)
            raise OutdatedError(f"{self.name} was restarted")

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise JournalError(f"cannot use the journal at {self.name}: {error}") from error
