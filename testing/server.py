"""The real `wayfare serve` or `host`, in a process of its own, on a free port."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

COMMAND = (sys.executable, "-P", "-u", "-c", "from wayfare.server.cli import main; main()")
FAULT = re.compile("Traceback|Error in the rules")
LINK = r"((?<=Hosting at )\S+|http://[^\s#]+\?world=[^\s#]+)\S*\s"
START_S = 600.0  # A first start compiles the world and the movement kernel.
KEY_S = 10.0
STOP_S = 60.0
POLL_S = 0.02


class Server:
    """It keeps its saves and its log in `folder`, and can be stopped and started again on the same port."""

    program: tuple[str, ...] = COMMAND

    def __init__(
        self, folder: Path, *arguments: object, command: str = "serve", environment: dict[str, str] | None = None
    ) -> None:
        self._environment = os.environ | (environment or {})
        self.data, self._log = folder / "data", folder / "serve.log"
        self._arguments, self.port = [command, *map(str, arguments)], 0
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.check()

    @property
    def log(self) -> str:
        """All that it has printed, the rules' own output too."""
        return self._log.read_text("utf-8", "replace")

    @property
    def key(self) -> str:
        """The one that makes a player a moderator."""
        return self._await(r"#key=([\w-]+)\s", 0, KEY_S)

    def check(self) -> None:
        if FAULT.search(log := self.log):
            raise AssertionError(f"The server reported an exception:\n{log}")

    def start(self) -> None:
        with self._log.open("a") as log:
            earlier = len(self.log)
            command = [*self.program, *self._arguments, f"--port={self.port}", f"--data={self.data}"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self._environment)
        self.link = self._await(LINK, earlier, START_S)
        self.port = urlsplit(self.link).port or 0

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(STOP_S)
        finally:
            self.process.kill()

    def _await(self, pattern: str, start: int, patience_s: float) -> str:
        deadline = time.monotonic() + patience_s
        while not (found := re.search(pattern, self.log[start:])):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise AssertionError(f"The server printed no link:\n{self.log[start:]}")
            time.sleep(POLL_S)
        return found[1]
