"""A real PostgreSQL on loopback, which a test can stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

MEMORY = Path("/dev/shm")
SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
shared_buffers = 64MB
fsync = {fsync}
port = {port}
"""


def program(name):
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debian[-1] if debian else shutil.which(name)
    assert found, f"There is no {name}. Install PostgreSQL: apt-get install postgresql"
    return found


class Postgres:
    """A cluster of its own. Without `fsync` it still loses nothing when it is killed, as long as the machine lives."""

    def __init__(self, fsync=False):
        self._fsync, self._numbers = fsync, count(1)
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __enter__(self):
        # A database is hundreds of files, which a disk takes long to make and to erase.
        in_memory = not self._fsync and MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2**31
        self.folder = Path(tempfile.mkdtemp(prefix="wayfare-postgres-", dir=MEMORY if in_memory else None))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--username=wayfare", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        with (self.folder / "postgresql.conf").open("a") as file:
            file.write(SETTINGS.format(port=self.port, fsync="on" if self._fsync else "off"))
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def is_running(self):
        return (self.folder / "postmaster.pid").exists()

    def start(self):
        if not self.is_running:
            self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")

    def stop(self):
        """As in a crash: connections are cut, and the next start recovers from the log."""
        if self.is_running:
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def restart(self):
        self.stop()
        self.start()

    def url(self, name):
        return f"postgresql://wayfare@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """The URL of an empty one."""
        self.start()
        name = f"wayfare_{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, name, *arguments):
        command = [program(name), "--pgdata", self.folder, *arguments]
        done = subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
