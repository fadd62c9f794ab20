"""A store's objects in an S3-compatible bucket. It asks nobody for credentials unless the operator has said to."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from urllib.parse import urlsplit

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from ...shared.content.units import digest_of
from ..errors import UserError
from .objects import NAMES, Listed, Objects, folder_of
from .worlds import StoreError

KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
ROLE = "WAYFARE_AWS_ROLE"
ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
CONNECT_S = 5
REQUEST_S = 600  # For the biggest object on a slow line.
RETRIES = 3
PAGE = 1000  # The most keys that S3 lists or deletes in one request.

_URL = re.compile(r"s3://([A-Za-z0-9][\w.-]*)(?:/([\w./-]*))?", re.ASCII)
_CODE = re.compile(r"<Code>(\w{1,64})</Code>")  # The rest of an error's body may quote the key's id.


class BucketObjects(Objects):
    def __init__(self, url: str) -> None:
        """Makes no request. Raises UserError."""
        if not (match := _URL.fullmatch(url)):
            raise UserError("--store: write a bucket as s3://BUCKET/PREFIX, in letters, digits and any of . _ - /")
        if not all(map(os.environ.get, KEYS)) and os.environ.get(ROLE) != "1":
            raise UserError(
                f"{url}: there are no credentials for it. Set {' and '.join(KEYS)}, "
                f"or {ROLE}=1 to use the role of this instance or container."
            )
        self.name, endpoint = url, next(filter(None, map(os.environ.get, ENDPOINTS)), "https://")
        with self._translated():
            if urlsplit(endpoint).scheme not in ("http", "https"):
                raise UserError(f"{url}: its endpoint is not a URL. Set AWS_ENDPOINT_URL as https://HOST")
            self._store = S3Store(
                match[1],
                prefix=(match[2] or "").strip("/") or None,
                client_options={
                    "allow_http": endpoint.startswith("http://"),
                    "connect_timeout": timedelta(seconds=CONNECT_S),
                    "timeout": timedelta(seconds=REQUEST_S),
                },
                retry_config={"max_retries": RETRIES},
            )

    async def read(self, key: str) -> bytes | None:
        return (await self._read(key))[0]

    async def write(self, key: str, data: bytes) -> None:
        with self._translated():  # In one part: an interrupted upload of several leaves them in the bucket, unseen.
            await self._store.put_async(key, data, use_multipart=False)

    async def swap(self, key: str, expected: str | None, data: bytes) -> bool:
        old, tag = await self._read(key)
        if expected != (None if old is None else digest_of(old)):
            return False
        with self._translated():
            try:
                await self._store.put_async(key, data, mode="create" if old is None else {"e_tag": tag})
            except (AlreadyExistsError, PreconditionError):
                return False
        return True

    async def listing(self, folder: str) -> list[Listed]:
        with self._translated():
            found = await self._store.list(folder).collect_async()
        return [
            Listed(each["path"], each["size"], each["last_modified"].timestamp(), each["e_tag"] or "")
            for each in found
            if folder_of(each["path"])
        ]

    async def missing(self, keys: Sequence[str]) -> list[str]:
        """Each page of a listing starts at the first key still in doubt, so no key costs more than one request."""
        present: set[str] = set()
        for folder in NAMES:
            pending, last = deque(sorted(key for key in keys if key.startswith(folder))), ""
            while pending:
                page = await self._page(folder, after=max(pending[0][:-1], last))
                last = max(page) if len(page) == PAGE else pending[-1]
                while pending and pending[0] <= last:
                    present |= page & {pending.popleft()}
        return [key for key in keys if key not in present]

    async def delete(self, keys: Sequence[str]) -> None:
        with self._translated():
            await self._store.delete_async(list(keys))

    async def _page(self, folder: str, after: str) -> set[str]:
        with self._translated():
            async for page in self._store.list(folder, offset=after, chunk_size=PAGE):
                return {each["path"] for each in page}
        return set()

    async def _read(self, key: str) -> tuple[bytes | None, str | None]:
        with self._translated():
            try:
                found = await self._store.get_async(key)
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                return None, None
            tag = found.meta["e_tag"]
            return bytes(await found.bytes_async()), tag

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = f"it answers {code[1]}" if (code := _CODE.search(str(error))) else "it does not answer as S3 does"
            remedy = "Check that the bucket exists, and its credentials, AWS_REGION and AWS_ENDPOINT_URL"
            raise StoreError(f"The store {self.name} cannot be used: {cause}. {remedy}.") from None
