"""Who may ask for what: API keys, and the origins of pages."""

import ipaddress
import re
from collections.abc import Collection, Mapping
from enum import Enum, auto
from hmac import compare_digest
from urllib.parse import parse_qsl, urlsplit

from nptas.errors import NptasError
from nptas.serving.web.problems import RefusalError

Headers = Mapping[bytes, bytes]

_HOST = re.compile(rb"(?:\[(.*)\]|([^:]*))(?::\d+)?")
_OWN_PAGE = (b"same-origin", b"none")  # "none" is the address bar


class Access(Enum):
    CLIENT = auto()  # recording and recommending
    ADMIN = auto()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(
        self, host: str, client_key: str | None, admin_key: str | None, origins: Collection[str]
    ) -> None:
        for key in client_key, admin_key:
            if key is not None and not re.fullmatch(r"[!-~]+", key):
                raise NptasError("a key is one or more ASCII letters, digits or signs, no spaces")
        if client_key and client_key == admin_key:
            raise NptasError("the client key and the admin key must differ")
        if not (is_loopback(host) or (client_key and admin_key)):
            raise NptasError(
                f"will not listen on {host} without API keys. Set NPTAS_CLIENT_KEY, for recording"
                " and recommending, and NPTAS_ADMIN_KEY, for the rest."
            )
        self._client_key, self._admin_key = (
            None if key is None else key.encode() for key in (client_key, admin_key)
        )
        self.has_keys = bool(client_key or admin_key)
        self._origins = frozenset(map(_origin, origins))
        self._local_host: bytes | None = None

    def allowed_origin(self, headers: Headers, access: Access) -> bytes | None:
        """The origin of the page that asks, if it is another site's and may have an answer."""
        origin = headers.get(b"origin")
        if origin is None or (access is Access.ADMIN and not self.has_keys):
            return None
        return origin if origin in self._origins or b"*" in self._origins else None

    def check_page(self, headers: Headers) -> None:
        """Refuse a request that a page on another origin made."""
        if (site := headers.get(b"sec-fetch-site")) is not None:
            own = site in _OWN_PAGE
        else:  # an older browser, or none
            origin = headers.get(b"origin")
            own = origin is None or origin.partition(b"://")[2] == headers.get(b"host")
        if not own:
            raise RefusalError(403, "pages on this origin may not call this; see --allow-origin")

    def check_key(self, headers: Headers, query: bytes, access: Access) -> None:
        if not self.has_keys:
            self._check_host(headers.get(b"host"))
            return
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            key = headers.get(b"x-api-key", b"")
        if self._admin_key is not None and compare_digest(key, self._admin_key):
            return
        if not key:  # URLs end up in logs, so only the client key may go in one
            key = dict(parse_qsl(query.decode("latin-1"))).get("key", "").encode()
        if self._client_key is None or not compare_digest(key, self._client_key):
            raise RefusalError(401, "send an API key, as Authorization: Bearer KEY")
        if access is Access.ADMIN:
            raise RefusalError(403, "this needs the admin key")

    def _check_host(self, host: bytes | None) -> None:
        """Another name that resolves to this machine would give its pages the same origin."""
        if host is not None and host != self._local_host:
            match = _HOST.fullmatch(host)
            if not (match and is_loopback((match[1] or match[2] or b"").decode("latin-1"))):
                raise RefusalError(403, "without API keys, this server answers only as localhost")
            self._local_host = host


def _origin(text: str) -> bytes:
    """As a browser writes it."""
    if text == "*":
        return b"*"
    try:
        parts = urlsplit(text.lower())
        usual = {"http": 80, "https": 443}.get(parts.scheme)
        if parts.scheme and parts.hostname and parts.path in ("", "/") and "*" not in text:
            place = parts.netloc.removesuffix(f":{usual}")
            return parts.scheme.encode() + b"://" + place.encode("idna")
    except ValueError:
        pass
    raise NptasError(f"{text!r} is not an origin: give one such as https://www.example.com")
