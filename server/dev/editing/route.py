"""The address that edit commands are posted to. Every request must bring the developer's key."""

import asyncio
from time import monotonic
from typing import Annotated, Any

import msgspec
from aiohttp import web
from msgspec import Meta

from ....shared.commands import Result
from ....shared.records import Record
from ...access.limits import Limit, Rate, Rates
from ...access.token import bears
from ...errors import UserError
from .commands import HELP
from .editor import Editor
from .sight import Stance

MAX_REQUEST_BYTES = 16 * 1024
MAX_LINE_CHARACTERS = 2000
RATE = Rate(burst=40, per_s=10)
MAX_WAITING = 8
PATIENCE_S = 120.0
WRONG_KEY = "Only the developer can edit. Open the link that `wayfare dev` printed, with its #key."


class EditRequest(Record, frozen=True, forbid_unknown_fields=True):
    line: Annotated[str, Meta(max_length=MAX_LINE_CHARACTERS)]
    stance: Stance | None = None  # Only `help` does without.
    values: dict[str, Any] = msgspec.field(default_factory=dict)  # More of `key=value`, already typed.


class EditRoute:
    def __init__(self, key: str, editor: Editor) -> None:
        self._key, self._editor, self._limit = key, editor, Limit(Rates(RATE, RATE), monotonic)
        self._running: set[asyncio.Task[str]] = set()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        if not bears(request.headers, self._key):
            return _answer({"error": WRONG_KEY}, 403)
        if request.content_length is None or request.content_length > MAX_REQUEST_BYTES:
            return _answer({"error": f"A command has a known length, of at most {MAX_REQUEST_BYTES:,} bytes."}, 413)
        try:
            command = msgspec.json.decode(await request.read(), type=EditRequest)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            return _answer({"error": f"That is not a command: {error}"}, 400)
        if len(self._running) >= MAX_WAITING or not self._limit.take(None):
            return _answer({"error": f"Too many commands. Send at most {RATE.per_s} a second, in turn."}, 429)
        if command.line == "help":
            return _answer(HELP)
        if command.stance is None:
            return _answer({"error": "Wait until you are in the world."}, 400)
        # A page that hangs up must not stop an edit between its write and its place in the history.
        task = asyncio.create_task(self._editor.run(command.line, command.values, command.stance))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        if not (await asyncio.wait([task], timeout=PATIENCE_S))[0]:
            task.cancel()
            return _answer({"error": f"The world did not build in {PATIENCE_S:.0f} s. Edit the file instead."}, 503)
        try:
            return _answer({"text": task.result()})
        except UserError as error:
            return _answer({"error": str(error)})


def _answer(result: Result, status: int = 200) -> web.Response:
    return web.json_response(result, status=status)
