"""Faults that journeys and benchmarks cause: in a page, in what it has stored, and in a server's answers."""

from aiohttp import web

from .playing import command, until

CUT_SOCKET = """() => {
  const data = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data");
  Object.defineProperty(MessageEvent.prototype, "data", { get() {
    if (this.target instanceof WebSocket) {
      this.target.close();
      Object.defineProperty(MessageEvent.prototype, "data", data);
    }
    return data.get.call(this);
  } });
}"""
FLIP_A_BYTE = """async ([name, ending]) => {
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await done(indexedDB.open(name));
  const store = database.transaction("bytes", "readwrite").objectStore("bytes");
  const key = (await done(store.getAllKeys())).find((key) => key.endsWith(ending));
  const bytes = await done(store.get(key));
  bytes[bytes.length >> 1] ^= 16;
  store.put(bytes, key);
  await new Promise((resolve) => (store.transaction.oncomplete = resolve));
  database.close();
}"""
HARM = "async ([name, args]) => [await wayfare.command(name, args), document.documentElement.dataset.state]"


def simulation_worker(page):
    return next(worker for worker in page.workers if worker.evaluate("name") == "simulation")


def cut_socket(page):
    """Returns once the player has noticed."""
    before = command(page, "report")["net"]["reconnections"]
    simulation_worker(page).evaluate(CUT_SOCKET)
    until(page, lambda report: report["net"]["reconnections"] > before)


def harm(page, name, **arguments):
    """Returns the page's state as it notices. By the time of a second question, it may be playing again."""
    answer, state = page.evaluate(HARM, [f"debug.{name}", arguments])
    assert answer == {}
    return state


def damage_stored(page, database, key_ending):
    page.evaluate(FLIP_A_BYTE, [database, key_ending])


async def hang_up(request, _handler):
    request.transport.abort()
    return web.Response()
