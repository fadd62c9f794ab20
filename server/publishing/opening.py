"""Opens the store that a user names: a folder, a bucket or an origin."""

import ipaddress
import os
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from ...shared.urls import UrlError, origin_of
from ..access.token import read_token
from ..errors import UserError
from .folder import FolderObjects
from .store import Store

VARIABLE = "WAYFARE_STORE"


@asynccontextmanager
async def open_store(url: str | None, data: Path) -> AsyncIterator[Store]:
    """By default the environment's, or else `store` in the data folder. It makes no request. Raises UserError."""
    url = url or os.environ.get(VARIABLE) or str(data / "store")
    if url.startswith("s3://"):
        from .bucket import BucketObjects

        yield Store(BucketObjects(url))
    elif url.startswith(("http://", "https://")):
        from .remote import OriginObjects

        async with aclosing(OriginObjects(_safe_for_a_token(url), read_token(data))) as objects:
            yield Store(objects)
    elif "://" in url:
        raise UserError("--store: name a folder, a bucket as s3://BUCKET/PREFIX, or an origin as https://HOST/")
    else:
        yield Store(FolderObjects(Path(url).expanduser()))


def base_of(option: str, url: str) -> str:
    """The address of an origin's page, with no query, from that or from one of its links."""
    try:
        return origin_of(url) + urlsplit(url).path.removesuffix("index.html").rstrip("/") + "/"
    except UrlError as error:
        raise UserError(f"{option}: {error}.") from error


def _safe_for_a_token(url: str) -> str:
    """Browsers keep every `*.localhost` on this machine, but a system's resolver need not."""
    parts = urlsplit(base := base_of("--store", url))
    if parts.scheme == "https" or parts.hostname == "localhost":
        return base
    with suppress(ValueError):
        if ipaddress.ip_address(parts.hostname or "").is_loopback:
            return base
    raise UserError(f"--store: the operator's token would go to {base} in the clear. Use HTTPS, or 127.0.0.1.")
