"""Remembers event ids, so that a retried click counts once."""

from hashlib import blake2b

_BUCKETS = 4096
_DIGEST = 8
_BUCKET_BYTES = 360 * _DIGEST


class Ledger:
    """Digests of at least the latest million ids, in 12 MB. A set would pause to grow."""

    def __init__(self, digests: list[bytes] | None = None) -> None:
        self._buckets = digests or [b""] * _BUCKETS

    def admit(self, session: str, event_id: str) -> bool:
        """Whether this session has not sent the id before."""
        text = f"{len(session)}:{session}{event_id}".encode()
        digest = blake2b(text, digest_size=2 + _DIGEST).digest()
        number, digest = int.from_bytes(digest[:2]) % _BUCKETS, digest[2:]
        if digest in self._buckets[number]:
            return False
        self._buckets[number] = self._buckets[number][_DIGEST - _BUCKET_BYTES :] + digest
        return True

    def digests(self) -> list[bytes]:
        return list(self._buckets)
