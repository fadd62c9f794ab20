"""Debug commands that a worker or the presenter runs. Each gets an answer, even if that has stopped."""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Any

from ..shared.commands import Result
from ..shared.conversation import Answer, Call

REPEATABLE = ("help", "report", "graphs")  # They change nothing, so a restarted worker may be asked instead.
STOPPED: Result = {"error": "The player has stopped."}


class Calls:
    def __init__(self, say: Callable[[Call], None]) -> None:
        self._say, self._numbers = say, count()
        self._waiting: dict[int, tuple[Call, asyncio.Future[Result]]] = {}
        self.closed = False

    async def ask(self, name: str, arguments: dict[str, Any]) -> Result:
        if self.closed:
            return STOPPED
        call = Call(next(self._numbers), name, arguments)
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting[call.number] = call, answer
        self._say(call)
        return await answer

    def hear(self, answer: Answer) -> None:
        if (waiting := self._waiting.pop(answer.number, None)) and not waiting[1].done():
            waiting[1].set_result(answer.result)

    def hand_over(self) -> None:
        """Asks a restarted worker what is safe to ask again, and fails the rest."""
        for call, _ in list(self._waiting.values()):
            if call.name in REPEATABLE and not self.closed:
                self._say(call)
            else:
                self.hear(Answer(call.number, {"error": f"{call.name} was cut short, because a worker stopped."}))

    def close(self) -> None:
        self.closed = True
        self.hand_over()
