"""Real file hosts in processes of their own. Each gives a `Host`, which tells what it was asked for."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

MANUAL = [Path(__file__).parents[2] / "docs" / page for page in ("hosting.md", "exporting.md")]
NGINX = shutil.which("nginx", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
# One process, as whoever runs the tests, that writes only to its own folder.
NGINX_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    types {{ text/html html; text/css css; application/javascript js; application/json json; image/svg+xml svg; }}
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    access_log off;
    {0}
}}
"""
MANUAL_SERVERS = """
server {{ listen 127.0.0.1:{0}; access_log access.log; {2} }}
server {{ listen 127.0.0.1:{1}; {3} }}
"""


@dataclass
class Host:
    url: str
    log: Path
    proxy: str = ""
    _seen: int = 0

    def requests(self):
        """The paths that were asked for since the last call."""
        paths = re.findall(r'"GET ([^ ?]+)', self.log.read_text())
        new, self._seen = paths[self._seen :], len(paths)
        return new


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def http_server(root):
    log = root.with_suffix(".log")
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "--directory", root]
    with log.open("w") as errors, running(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
        yield Host(re.search(r"http://[\d.:]+/", process.stdout.readline())[0], log)


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def running_nginx(home, servers):
    assert NGINX, "The tests need nginx. `python3 run.py test` installs it."
    home.mkdir(exist_ok=True)
    (home / "nginx.conf").write_text(NGINX_CONFIGURATION.format(servers))
    with running([NGINX, "-p", home, "-c", "nginx.conf", "-e", "stderr"]) as process:
        while not (home / "nginx.pid").exists():  # It is written once the ports are open.
            assert process.poll() is None, "nginx refused its configuration."
            time.sleep(0.01)
        yield


@contextmanager
def nginx(root, rooms_port):
    """Runs the manual's two configurations, for files and for rooms, with a table of media types that lacks wasm."""
    blocks = re.findall(r"```nginx\n(.*?)```", "".join(page.read_text("utf-8") for page in MANUAL), re.DOTALL)
    proxy, files = (block.replace("/var/www", str(root)).replace(":8040", f":{rooms_port}") for block in blocks)
    ports, home = free_ports(2), root.with_name("nginx")
    with running_nginx(home, MANUAL_SERVERS.format(*ports, files, proxy)):
        yield Host(f"http://127.0.0.1:{ports[0]}/", home / "access.log", f"http://127.0.0.1:{ports[1]}/")
