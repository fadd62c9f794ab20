"""Whatever is lost, wherever the drawing is done, the same player goes on in the same place."""

from contextlib import suppress
from math import dist

import pytest
from playwright.sync_api import Error, expect

from wayfare.server.compiler import compile_world
from wayfare.shared.admission import Admission
from wayfare.shared.recovery import DEVICE_WAITS_S, RENDER_WORKER_WAITS_S, SIMULATION_WAITS_S
from wayfare.web.bundle import build_bundle

from ..origins import origin_of
from ..product import YARD, Server, write_world
from .harm import cut_socket, harm
from .playing import RED, SMALL, at_rest, command, pixels, share_of, state, touch_portal, until, until_it_looks, walk
from .test_travel import THREE_PLACES

both_placements = pytest.mark.parametrize("placement", ["page", "worker"])

FLOATING = YARD + "[movement]\ngravity = 0.5"  # A jump lasts 4.4 s: longer than a kill takes, and shorter than a hang.
KILL_IN_THE_AIR = """async ([workers, hang]) => {
  const player = async () => (await wayfare.command("report")).player;
  const key = (code, ...kinds) => kinds.forEach((kind) => dispatchEvent(new KeyboardEvent(kind, { code })));
  let from, now;
  while ((from = await player()).grounded) key("Space", "keydown", "keyup");
  key("KeyS", "keydown");
  do now = await player();
  while (Math.abs(now.position[2] - from.position[2]) < 2);
  key("KeyS", "keyup");
  await Promise.all(workers.map((worker) => wayfare.command("debug.kill_worker", { worker, hang })));
  return [now, document.documentElement.dataset.state];
}"""
REFUSE_ADAPTERS = "() => { window.asked = 0; navigator.gpu.requestAdapter = async () => (asked++, null); }"
WORKERS_LACK_WEBGPU = """window.Worker = class extends Worker {
  constructor(url, options) {
    const script = `import "${url}"; if (!${window.mended}) delete WorkerNavigator.prototype.gpu;`;
    super(URL.createObjectURL(new Blob([script], { type: "text/javascript" })), options);
  }
};"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recovery")
    with Server(folder, write_world(folder / "world", FLOATING)) as running:
        yield running


@pytest.fixture(scope="module")
def portals(tmp_path_factory):
    """A server, and the file without which nobody can enter its furnace."""
    world = write_world(tmp_path_factory.mktemp("portals") / "world", THREE_PLACES)
    with Server(world.parent, world) as running:
        yield running, compile_world(world).manifest.places["furnace"].digest


def link_to(server, placement):
    return f"{server.link}&renderer={placement}&count=proxies"


def fields(report):
    return {(part, name) for part in ("frame", "memory", "recovery", "renderer") for name in report[part]}


def kill_in_the_air(page, workers, hang=False):
    """Jumps backwards, and does the harm two metres on. Returns where that was."""
    player, shown = page.evaluate(KILL_IN_THE_AIR, [workers, hang])
    assert (player["grounded"], shown) == (False, "recovering")
    return player["position"]


@both_placements
def test_faults_alone_and_together_end_in_playing_with_the_same_picture(server, join, placement):
    page = join(link_to(server, placement))
    workers = ["simulation", "renderer"] if placement == "worker" else ["simulation"]
    guest = at_rest(page)["id"]

    # A key that goes down before a loss is still down after it, and a bad checkpoint costs nothing.
    page.keyboard.down("s")
    harm(page, "kill_worker", spoil=True)
    state(page, "playing")
    start = until(page, lambda _: True)["player"]["position"]
    until(page, lambda report: dist(report["player"]["position"], start) > 1.5)

    # A hung worker's socket stays open, so the room finishes this running jump.
    in_the_air = kill_in_the_air(page, workers, hang=True)
    page.keyboard.up("s")
    state(page, "playing")
    player = at_rest(page)
    assert player["id"] == guest
    assert player["position"][2] < in_the_air[2] < start[2]
    assert command(page, "report")["recovery"]["checkpoints_refused"] == 1  # Only a checkpoint could have told it so.

    command(page, "view", mode="first-person")  # The avatar would breathe.
    command(page, "look", yaw=40, pitch=-10)
    first = until(page, lambda report: report["content"]["settled"])
    picture = pixels(page)
    assert len({*map(tuple, picture.reshape(-1, 3))}) > 20

    def goes_on():
        state(page, "playing")
        now = at_rest(page)
        assert now["id"] == player["id"]
        assert dist(now["position"], player["position"]) < 0.01
        until_it_looks(page, lambda now: (now == picture).all())
        report = command(page, "report")
        assert (report["frame"]["placement"], report["camera"]) == (placement, first["camera"])
        return report

    assert harm(page, "lose_device") == "recovering"
    rebuilt = goes_on()
    assert rebuilt["content"]["fetched_bytes"] == first["content"]["fetched_bytes"]

    kill_in_the_air(page, ["simulation"])  # Its socket closes at once, so the player is back where they took off.
    goes_on()

    cut_socket(page)
    goes_on()

    if placement == "page":  # The renderer has no part in this, and both meet it again below.
        server.stop()
        state(page, "recovering")
        server.start()
        goes_on()
    else:
        harm(page, "kill_worker", worker="renderer")
        goes_on()
        with suppress(Error):  # The process may end before it has answered.
            page.context.browser.new_browser_cdp_session().send("Browser.crashGpuProcess")
        until(page, lambda report: report["recovery"]["devices_lost"] > 1)
        goes_on()

    # All at once, and again while that is being mended.
    devices_lost = command(page, "report")["recovery"]["devices_lost"]
    server.stop()
    harm(page, "lose_device")
    for worker in workers:
        harm(page, "kill_worker", worker=worker)
    assert harm(page, "kill_worker") == "recovering"
    server.start()
    last = goes_on()
    assert (last["recovery"]["devices_lost"], last["recovery"]["simulations_lost"]) == (devices_lost + 1, 5)
    for count in ("gpu_objects", "page_py_proxies", "renderer_py_proxies"):
        assert last["memory"][count] == rebuilt["memory"][count]
    assert page.locator("canvas#picture").count() == len(workers) - 1

    # Play itself leaks nothing between Python and JavaScript: a proxy for each frame or tick would show.
    page.keyboard.down("d")
    start = until(page, lambda report: any(report["player"]["velocity"]))
    end = until(page, lambda now: all(now[each]["count"] > start[each]["count"] + 40 for each in ("frame", "tick")))
    growth = {name: count - start["memory"][name] for name, count in end["memory"].items() if "proxies" in name}
    assert len(growth) == 6 and max(growth.values()) < 20, growth


@both_placements
def test_faults_in_the_middle_of_a_travel_leave_the_player_on_one_side_of_it(portals, join, new_page, placement):
    server, furnace = portals
    page, held = new_page(**SMALL), []
    page.context.route(f"**/{furnace}", lambda route: held.append(route))
    player = at_rest(join(link_to(server, placement), page))

    touch_portal(page, "furnace")
    expect(page.locator("#crossing")).to_be_visible()
    harm(page, "lose_device")
    harm(page, "kill_worker")
    state(page, "playing")
    still = at_rest(page)
    assert (still["id"], still["place"]) == (player["id"], "meadow")

    # The player still touches the portal. This time nothing holds the travel up, and the room may have agreed already.
    expect(page.locator("#crossing")).to_be_visible()
    page.context.unroute_all(behavior="ignoreErrors")
    harm(page, "kill_worker", worker="renderer" if placement == "worker" else "simulation")
    state(page, "playing")
    until(page, lambda report: report["player"]["place"] == "furnace")
    harm(page, "kill_worker")
    state(page, "playing")
    there = at_rest(page)
    assert (there["id"], there["place"]) == (player["id"], "furnace")
    until_it_looks(page, lambda picture: share_of(picture, RED) > 0.1)
    expect(page.locator("#crossing")).to_be_hidden()


def test_the_page_draws_when_a_worker_has_no_webgpu_or_keeps_dying(server, join, new_page):
    page = new_page(**SMALL)
    page.add_init_script(WORKERS_LACK_WEBGPU)
    in_page = command(join(link_to(server, "worker"), page), "report")
    assert in_page["frame"]["placement"] == "page"
    assert "adapter" in in_page["recovery"]["fallback"]

    page.evaluate("window.mended = true")
    command(page, "renderer", placement="worker")
    state(page, "playing")
    in_worker = command(page, "report")
    assert (in_worker["frame"]["placement"], fields(in_worker)) == ("worker", fields(in_page))

    for _ in range(len(RENDER_WORKER_WAITS_S) + 1):
        harm(page, "kill_worker", worker="renderer")
    state(page, "playing")
    assert command(page, "report")["frame"]["placement"] == "page"
    assert walk(page)["id"] == in_page["player"]["id"]


def test_refused_adapters_end_in_a_clear_page_and_progress_is_kept(server, join, new_page):
    page = new_page(**SMALL)
    page.add_init_script("delete HTMLCanvasElement.prototype.transferControlToOffscreen")
    player = walk(join(link_to(server, "worker"), page))
    assert "canvas" in command(page, "report")["recovery"]["fallback"]
    assert not page.evaluate("'Suspending' in WebAssembly")  # Switching stacks would crash a tab now and then.

    page.keyboard.press("F2")  # Its reports will stop too.
    expect(page.locator("[data-fact=position]")).not_to_be_empty()
    page.evaluate(REFUSE_ADAPTERS)
    harm(page, "lose_device")
    state(page, "failed")
    assert page.inner_text("h1:visible") == "The graphics device stopped"
    assert page.evaluate("asked") == len(DEVICE_WAITS_S)

    with page.expect_navigation():
        page.get_by_role("button", name="Reload").click()
    state(page, "playing")
    again = at_rest(page)
    assert again["id"] == player["id"]
    assert dist(again["position"], player["position"]) < 0.01


def test_a_crash_that_repeats_ends_in_its_traceback(page, serve, arrive, faults):
    bundle = build_bundle(worker_entry="doomed", sources={"doomed.py": "async def start(host): {}['lantern']"})
    assert arrive(page, serve(origin_of(bundle, Admission("meadow", "The Meadow", "0" * 64), {}))) == "crash"
    assert "KeyError: 'lantern'" in page.inner_text("#report")
    assert "error" in command(page, "report")
    page.close()
    assert sum("restarts after a crash" in fault for fault in faults) == len(SIMULATION_WAITS_S)
    faults.clear()
