"""Runs in Pyodide: installs /job/wheels into /job/site with micropip."""

import importlib
import shutil
import site
import sys
from pathlib import Path


async def main() -> None:
    wheels = sorted(Path("/job/wheels").glob("*.whl"))
    installer = next(wheel for wheel in wheels if wheel.name.startswith("micropip-"))
    shutil.unpack_archive(installer, "/installer", "zip")
    sys.path.append("/installer")
    micropip = importlib.import_module("micropip")
    await micropip.install([f"emfs:{wheel}" for wheel in wheels if wheel != installer], deps=False)
    shutil.copytree(site.getsitepackages()[0], "/job/site", copy_function=shutil.copyfile, dirs_exist_ok=True)
