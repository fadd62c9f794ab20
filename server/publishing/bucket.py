"""A store's objects in an S3-compatible bucket. It asks nobody for credentials unless the operator has said to.

It calls obstore's blocking functions on threads of ours. The threads behind its coroutines can outlast the interpreter,
and then abort the process as it exits.
"""

import asyncio
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from ...shared.content.units import digest_of
from ..errors import UserError
from .objects import NAMES, Listed, Objects, folder_of
from .store import AT_ONCE
from .worlds import StoreError

if TYPE_CHECKING:
    from obstore.store import ClientConfig, RetryConfig

T = TypeVar("T")

KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
ROLE = "WAYFARE_AWS_ROLE"
ENDPOINTS = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
SILENCE = timedelta(seconds=15)
WHOLE_REQUEST = timedelta(minutes=10)
BIG_BYTES = 2**20  # A bucket is silent while it takes an upload, so one past this has only the longer limit.
RETRIES = 3
PAGE = 1000  # The most keys that S3 lists in one request.

_URL = re.compile(r"s3://([A-Za-z0-9][\w.-]*)((?:/[\w-][\w.-]*)*)/?", re.ASCII)
_CODE = re.compile(r"<Code>(\w{1,64})</Code>")  # The rest of an error's body may quote the key's id.
_threads = ThreadPoolExecutor(AT_ONCE + 2, "bucket")  # Heads and holds do not wait for content.


class BucketObjects(Objects):
    def __init__(self, url: str) -> None:
        """Makes no request. Raises UserError."""
        if not (match := _URL.fullmatch(url)):
            raise UserError("--store: write a bucket as s3://BUCKET/PREFIX, in letters, digits and any of . _ - /")
        self.name, prefix = url, match[2].strip("/") or None
        patient: ClientConfig = {"allow_http": _endpoint(url).startswith("http://"), "timeout": WHOLE_REQUEST}
        prompt: ClientConfig = {**patient, "read_timeout": SILENCE}
        retries: RetryConfig = {"max_retries": RETRIES, "retry_timeout": SILENCE}
        with self._translated():
            self._store = S3Store(match[1], prefix=prefix, client_options=prompt, retry_config=retries)
            self._for_big = S3Store(match[1], prefix=prefix, client_options=patient, retry_config=retries)

    async def read(self, key: str) -> bytes | None:
        return await self._do(lambda: self._read(key)[0])

    async def write(self, key: str, data: bytes) -> None:
        """In one part: an interrupted upload of several leaves them in the bucket, unseen."""
        store = self._for_big if len(data) > BIG_BYTES else self._store
        await self._do(lambda: store.put(key, data, use_multipart=False))

    async def swap(self, key: str, expected: str | None, data: bytes) -> bool:
        def swap() -> bool:
            old, tag = self._read(key)
            if expected != (None if old is None else digest_of(old)):
                return False
            try:
                self._store.put(key, data, mode="create" if old is None else {"e_tag": tag})
            except (AlreadyExistsError, PreconditionError):
                return False
            return True

        return await self._do(swap)

    async def listing(self, folder: str) -> list[Listed]:
        return [
            Listed(each["path"], each["size"], each["last_modified"].timestamp(), each["e_tag"] or "")
            for each in await self._do(lambda: self._store.list(folder).collect())
            if folder_of(each["path"])
        ]

    async def missing(self, keys: Sequence[str]) -> list[str]:
        present = await asyncio.gather(*(self._present(folder, keys) for folder in NAMES))
        return [key for key in keys if not any(key in each for each in present)]

    async def delete(self, keys: Sequence[str]) -> None:
        await self._do(lambda: self._store.delete(list(keys)))

    async def _present(self, folder: str, keys: Sequence[str]) -> set[str]:
        """Each page of a listing starts at the first key still in doubt, so no key costs more than one request."""
        pending, present, last = deque(sorted(key for key in keys if key.startswith(folder))), set[str](), ""

        def next_page() -> set[str]:
            pages = self._store.list(folder, offset=max(pending[0][:-1], last), chunk_size=PAGE)
            return {each["path"] for each in next(pages, ())}

        while pending:
            page = await self._do(next_page)
            last = max(page) if len(page) == PAGE else pending[-1]
            while pending and pending[0] <= last:
                present |= page & {pending.popleft()}
        return present

    def _read(self, key: str) -> tuple[bytes | None, str | None]:
        try:
            found = self._store.get(key)
        except FileNotFoundError as error:
            if "NoSuchBucket" in str(error):
                raise
            return None, None
        tag = found.meta["e_tag"]
        return bytes(found.bytes()), tag

    async def _do(self, work: Callable[[], T]) -> T:
        with self._translated():
            return await asyncio.get_running_loop().run_in_executor(_threads, work)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = f"it answers {code[1]}" if (code := _CODE.search(str(error))) else "it does not answer as S3 does"
            remedy = "Check that the bucket exists, and its credentials, AWS_REGION and AWS_ENDPOINT_URL"
            raise StoreError(f"The store {self.name} cannot be used: {cause}. {remedy}.") from None


def _endpoint(url: str) -> str:
    """Empty for Amazon's. Raises UserError unless the environment says all that a request needs."""
    if not all(map(os.environ.get, KEYS)) and os.environ.get(ROLE) != "1":
        raise UserError(
            f"{url}: there are no credentials for it. Set {' and '.join(KEYS)}, "
            f"or {ROLE}=1 to use the role of this instance or container."
        )
    for name in (*KEYS, "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION", *ENDPOINTS):
        is_url = name in ENDPOINTS
        form = r"https?://[\w.:\[\]-]+(/[\w./-]*)?" if is_url else r"[!-~]*"
        if name in os.environ and not re.fullmatch(form, os.environ[name], re.ASCII):
            remedy = "as https://HOST, or unset it" if is_url else "in ASCII, with no space or line break"
            raise UserError(f"{url}: {name} is not valid. Write it {remedy}.")
    return next(filter(None, map(os.environ.get, ENDPOINTS)), "")
