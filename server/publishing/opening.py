"""Opens the store that a user names: a folder, a bucket or an origin."""

import ipaddress
import os
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from ...shared.urls import UrlError, origin_of
from ..access import token
from ..data_folder import data_folder
from ..errors import UserError
from .folder import FolderObjects
from .store import Store

VARIABLE = "WAYFARE_STORE"
# A host with no scheme, or a scheme with no slashes. To publish into a new folder of that name would look like success.
_HALF_A_URL = re.compile(r"[\w-]+(\.[\w-]+)+(/.*)?|[\w.-]{2,}:.*")


@asynccontextmanager
async def open_store(url: str | None, data: Path) -> AsyncIterator[Store]:
    """By default the environment's, or else `store` in the data folder. It makes no request. Raises UserError."""
    url = (given := url or os.environ.get(VARIABLE)) or str(data / "store")
    if url.startswith("s3://"):
        from .bucket import BucketObjects

        yield Store(BucketObjects(url))
    elif url.startswith(("http://", "https://")):
        from .remote import OriginObjects

        async with aclosing(OriginObjects(base := base_of("--store", url), _token_for(base, data))) as objects:
            yield Store(objects)
    elif "://" in url or (given and _HALF_A_URL.fullmatch(url) and not Path(Path(url).parts[0]).is_dir()):
        raise UserError(
            "--store: name a folder as ./FOLDER, a bucket as s3://BUCKET/PREFIX, or an origin as https://HOST/"
        )
    else:
        yield Store(FolderObjects(Path(url).expanduser()))


def base_of(option: str, url: str) -> str:
    """The address of an origin's page, with no query, from that or from one of its links."""
    try:
        return origin_of(url) + urlsplit(url).path.removesuffix("index.html").rstrip("/") + "/"
    except UrlError as error:
        raise UserError(f"{option}: {error}.") from error


def _token_for(base: str, data: Path) -> str:
    """The one that a server made for itself on this machine goes to another machine only if its folder was named."""
    if not _is_this_machine(urlsplit(base).hostname or ""):
        if not base.startswith("https:"):
            raise UserError(f"--store: the operator's token would go to {base} in the clear. Use HTTPS, or 127.0.0.1.")
        if data == data_folder() and not os.environ.get(token.VARIABLE, "").strip():
            raise UserError(f"{base} needs its operator's token. Set {token.VARIABLE} to that.")
    return token.read_token(data)


def _is_this_machine(host: str) -> bool:
    """Browsers keep every `*.localhost` on this machine, but a system's resolver need not."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
