"""A store of each kind, and the commands run on it in this process, with a player of two small files."""

import dataclasses
import json
import os
from functools import partial

import pytest
from aiohttp import web

from wayfare.server.access.control import AccessControl
from wayfare.server.commands.publishing import with_store
from wayfare.server.publishing.folder import FolderObjects
from wayfare.server.publishing.objects import NAMES
from wayfare.server.publishing.routes import add_store_routes
from wayfare.server.publishing.store import Store
from wayfare.server.publishing.stored_worlds import StoredWorlds
from wayfare.server.releases import opening
from wayfare.web.bundle import build_bundle

from ..bucket import running_bucket
from ..product import run_here

TOKEN = "the-operator's-own-long-token"


class Operator:
    def __init__(self, url, capsys):
        self.url, self._capsys = str(url), capsys
        self.on_store = partial(with_store, self.url, None)

    def __call__(self, *arguments):
        """Runs a command, and returns what it printed. Its `warnings` are kept."""
        self._capsys.readouterr()
        run_here(*arguments, "--store", self.url)
        printed, self.warnings = self._capsys.readouterr()
        return printed

    def world(self, name):
        return json.loads(self("releases", name, "--json"))[0]

    def record(self, name):
        release_id = self.world(name)["release"]
        return self.on_store(lambda store: store.require_release(release_id))

    def contents(self):
        async def listed(store):
            return {each.key: each.tag for folder in NAMES for each in await store.objects.listing(folder)}

        return self.on_store(listed)

    def as_node(self, story, **options):
        async def run(store):
            async with StoredWorlds(store, **options) as worlds:
                return await story(worlds, store)

        return self.on_store(run)

    def plays(self, name):
        """The title of what a node finds at the link, after reading all of it."""

        async def visit(worlds, _):
            if (head := await worlds.head(name)) is None:
                return None
            record = await worlds.release(name, head.release)
            assert record.id.encode() in (await worlds.pages(record)).public["index.html"].body
            assert all([await worlds.unit(digest) for digest in record.files])
            assert all([await worlds.static(path) for path in record.player])
            return record.title

        return self.as_node(visit)


@pytest.fixture(scope="session")
def small_player():
    bundle = build_bundle()
    return dataclasses.replace(bundle, files={k: v for k, v in bundle.files.items() if "/core.js" in k or "icon" in k})


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, small_player, tmp_path_factory):
    """Nothing in the environment can lead a test to a store that it did not make."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name in ("WAYFARE_STORE", "WAYFARE_ORIGIN", "WAYFARE_AWS_ROLE"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WAYFARE_TOKEN", TOKEN)
    monkeypatch.setattr(opening, "open_player", lambda: small_player)


@pytest.fixture
def bucket(monkeypatch, surroundings):
    with running_bucket() as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def in_folder(tmp_path, capsys):
    return Operator(tmp_path / "store", capsys)


@pytest.fixture
def in_bucket(bucket, capsys):
    return Operator(bucket.url, capsys)


@pytest.fixture
def through_origin(tmp_path, serve, capsys):
    add_store_routes(
        app := web.Application(), Store(FolderObjects(tmp_path / "store")), AccessControl(TOKEN).require_operator
    )
    return Operator(serve(app), capsys)


@pytest.fixture(params=["in_folder", "in_bucket", "through_origin"])
def anywhere(request):
    return request.getfixturevalue(request.param)
