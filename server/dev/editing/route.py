"""The address that edit commands are posted to. Every request must bring the developer's key."""

import asyncio
from hmac import compare_digest
from time import monotonic
from typing import Annotated, Any

import msgspec
from aiohttp import web
from msgspec import Meta

from ....shared.commands import Result
from ....shared.records import Record
from ...errors import UserError
from .commands import HELP
from .editor import Editor
from .sight import Stance

MAX_REQUEST_BYTES = 16 * 1024
MAX_LINE_CHARACTERS = 2000
MAX_BURST, COMMANDS_PER_S = 40, 10
MAX_WAITING = 8
PATIENCE_S = 120.0
WRONG_KEY = "Only the developer can edit. Open the link that `wayfare dev` printed, with its #key."


class EditRequest(Record, frozen=True, forbid_unknown_fields=True):
    line: Annotated[str, Meta(max_length=MAX_LINE_CHARACTERS)]
    stance: Stance | None = None  # Only `help` does without.
    values: dict[str, Any] = msgspec.field(default_factory=dict)  # More of `key=value`, already typed.


class EditRoute:
    def __init__(self, key: str, editor: Editor) -> None:
        self._authorization, self._editor = f"Bearer {key}".encode(), editor
        self._credit, self._credited_at = float(MAX_BURST), monotonic()
        self._running: set[asyncio.Task[str]] = set()

    async def handle(self, request: web.Request) -> web.StreamResponse:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if not compare_digest(offered, self._authorization):
            return _answer({"error": WRONG_KEY}, 403)
        if request.content_length is None or request.content_length > MAX_REQUEST_BYTES:
            return _answer({"error": f"A command has a known length, of at most {MAX_REQUEST_BYTES:,} bytes."}, 413)
        try:
            command = msgspec.json.decode(await request.read(), type=EditRequest)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            return _answer({"error": f"That is not a command: {error}"}, 400)
        if not self._has_credit():
            return _answer({"error": f"Too many commands. Send at most {COMMANDS_PER_S} a second, in turn."}, 429)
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

    def _has_credit(self) -> bool:
        now = monotonic()
        self._credit = min(self._credit + (now - self._credited_at) * COMMANDS_PER_S, MAX_BURST)
        self._credited_at = now
        if allowed := self._credit >= 1 and len(self._running) < MAX_WAITING:
            self._credit -= 1
        return allowed


def _answer(result: Result, status: int = 200) -> web.Response:
    return web.json_response(result, status=status)
