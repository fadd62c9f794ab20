"""Builds the browser runtime and the compiler's WebAssembly into the wheel, which then needs no Node or registry."""

import importlib
import importlib.util
import shutil
import sys
from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
FOLDERS = ("player", "server", "shared", "testing", "web", "worker")
PROGRAMS = "server/compiler/codecs/prebuilt"


def build_runtime():
    """Returns the cache folders of the image and of our own precompiled code."""
    spec = importlib.util.spec_from_file_location("wayfare", ROOT / "__init__.py")
    sys.modules["wayfare"] = importlib.util.module_from_spec(spec)
    image = importlib.import_module("wayfare.web.runtime.image").load_image()
    archives = importlib.import_module("wayfare.web.runtime.archive").load_archives(image, {})
    return image.folder, archives


class BuildWithRuntime(build_py):
    def find_package_modules(self, package, package_dir):
        # The checkout's root is the package, but its scripts are no part of it.
        modules = super().find_package_modules(package, package_dir)
        return [module for module in modules if package != "wayfare" or module[1] == "__init__"]

    def run(self):
        folders = build_runtime()
        programs = importlib.import_module("wayfare.server.fetch_codecs").fetch_programs()
        if self.editable_mode:  # A checkout finds the runtime in the cache, where it can be built again.
            shutil.copytree(programs, ROOT / PROGRAMS, dirs_exist_ok=True)
            (ROOT / PROGRAMS / ".gitignore").write_text("*\n")
            return
        package = Path(self.build_lib, "wayfare")
        # An earlier build may have left files that are gone from the source.
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        shutil.copytree(programs, package / PROGRAMS)
        for folder in folders:
            shutil.copytree(folder, package / "web/runtime/prebuilt" / folder.parent.name / folder.name)


subpackages = find_namespace_packages(
    include=[f"{folder}*" for folder in FOLDERS], exclude=["*.__pycache__", "*.prebuilt"]
)
setup(packages=["wayfare", *(f"wayfare.{name}" for name in subpackages)], cmdclass={"build_py": BuildWithRuntime})
