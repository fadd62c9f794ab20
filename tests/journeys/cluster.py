"""Two `wayfare host` nodes behind nginx, which share a database and a bucket."""

import json
import os
import re
import secrets
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.request import urlopen

from wayfare.testing.server import COMMAND, Server

from .front import Front


class Node(Server):
    def __init__(self, folder, name, environment):
        self.name = name
        (folder / name).mkdir()
        super().__init__(folder / name, f"--node={name}", command="host", environment=environment)

    @property
    def events(self):
        """Its log, which is JSON because it is not a terminal."""
        return [json.loads(line) for line in self.log.splitlines() if line.startswith("{")]

    def metric(self, name):
        with urlopen(f"http://127.0.0.1:{self.port}/metrics") as answer:
            return float(re.search(rf"^wayfare_{name} (\S+)", answer.read().decode(), re.MULTILINE)[1])

    def kill(self):
        self.process.kill()
        self.process.wait()

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.resume()
        super().stop()


class Cluster:
    """`world` is published before any node starts."""

    def __init__(self, folder, database, bucket, world):
        self._folder, self._world = folder, world
        self.token = secrets.token_hex(24)
        self._environment = bucket.env | {
            "WAYFARE_TOKEN": self.token,
            "WAYFARE_DATABASE": database,
            "WAYFARE_STORE": bucket.url,
        }
        self.front = Front(folder / "nginx")

    def __enter__(self):
        self.publish()
        with ExitStack() as stack:
            self._threads = stack.enter_context(ThreadPoolExecutor())

            def start(name):
                return stack.enter_context(Node(self._folder, name, self._environment))

            self.nodes = [started.result() for started in [self._threads.submit(start, name) for name in "ab"]]
            stack.enter_context(self.front.before(*(node.port for node in self.nodes)))
            self._stack = stack.pop_all()
        self.link = f"{self.front.url}?world={self._world.name}"
        return self

    def __exit__(self, *_):
        self._threads.shutdown()
        self._stack.close()

    def publish(self, *arguments):
        command = [*COMMAND, "publish", self._world, f"--data={self._folder / 'publisher'}", *arguments]
        environment = os.environ | self._environment | {"SSL_CERT_FILE": str(self.front.certificate)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def owner(self):
        """The one node that has a player."""
        (node,) = (node for node in self.nodes if node.process.poll() is None and node.metric("players"))
        return node

    def restart(self, node):
        """Gives a future, so that play can go on meanwhile."""
        return self._threads.submit(node.start)
