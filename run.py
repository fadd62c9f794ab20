#!/usr/bin/env python3
"""Sets this checkout up in .venv, then runs the demo or the tests. It needs nothing but Python.

python3 run.py demo [arguments of `wayfare serve`]
python3 run.py test [arguments of pytest]
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
# A file's tests share their servers and browser, and tests/conftest.py orders the files.
WHOLE_SUITE = ["--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder"]


def succeeds(*command: str | Path) -> bool:
    return subprocess.call(command) == 0


def install(extras: str) -> None:
    """Installs the checkout with these extras, unless that was done since pyproject.toml last changed."""
    stamp = VENV / f"{extras}-{hashlib.sha256((ROOT / 'pyproject.toml').read_bytes()).hexdigest()[:16]}"
    if stamp.exists():
        return
    print("Installing into .venv and building the browser runtime. The first time takes a few minutes.", flush=True)
    if not shutil.which(PYTHON.name, path=PROGRAMS):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    if not succeeds(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[{extras}]"):
        sys.exit("The installation failed; pip's message is above.")
    stamp.touch()


def apt_installs(*packages: str) -> bool:
    as_root = [] if os.name == "nt" or os.geteuid() == 0 else ["sudo"]
    if not all(map(shutil.which, [*as_root, "apt-get"])):
        return False
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    return succeeds(*apt, "update") and succeeds(*apt, "install", "--yes", "--no-install-recommends", *packages)


def install_chromium() -> None:
    if runpy.run_path(str(ROOT / "testing/chromium.py"))["find_chromium"]():
        return
    if not succeeds(PYTHON, "-m", "playwright", "install", "--no-shell", "chromium") and not apt_installs("chromium"):
        sys.exit("The tests need Chromium, and it could not be installed. Put it on PATH, or its path in CHROMIUM.")


def install_servers() -> None:
    """The tests start their own, as whoever runs them. The S3 server comes with the `dev` extra."""
    found = {
        "nginx": runpy.run_path(str(ROOT / "tests/journeys/file_hosts.py"))["NGINX"],
        "postgresql": shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
    }
    missing = [package for package, program in found.items() if not program]
    if missing and not apt_installs(*missing):
        sys.exit(f"The tests need {' and '.join(missing)}, which could not be installed. Put the programs on PATH.")


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Wayfare needs Python 3.11 or later.")
    action, *arguments = sys.argv[1:] or [""]
    if action == "demo":
        install("source")
        return subprocess.call([PROGRAMS / "wayfare", "serve", *arguments])
    if action == "test":
        with ThreadPoolExecutor() as threads:
            servers = threads.submit(install_servers)
            install("source,dev")
            servers.result()
        install_chromium()
        # The tests start hundreds of processes, and most are too brief to leave these compiled for the next.
        succeeds(PYTHON, "-m", "compileall", "-q", *(ROOT / folder for folder in ("shared", "server", "player", "web")))
        with subprocess.Popen([PYTHON, "-m", "wayfare.server.kernels"], stdout=subprocess.DEVNULL):
            return subprocess.call([PROGRAMS / "pytest", *(arguments or WHOLE_SUITE)], cwd=ROOT)
    sys.exit(__doc__)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
