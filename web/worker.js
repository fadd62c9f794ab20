// A worker's whole script: it waits for the page's downloads, and then runs an entry module with the `host` of host.py.

globalThis.importScripts = undefined; // Pyodide refuses a worker that has it, though it never uses it.

const fail = (reason, detail) => postMessage({ reason, detail });

// An uncaught error reaches the page by itself, and a rejection does not.
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  fail("crash", `In the worker: ${event.reason?.stack ?? event.reason}`);
});

// No event tells of a worker that has gone, but its lock comes free. Where locks are denied, its silence tells.
function holdLock(lock) {
  const hold = () => new Promise(() => postMessage({ lock }));
  navigator.locks?.request(lock, hold).catch(() => {});
}

const nextMessage = () => new Promise((resolve) => addEventListener("message", resolve, { once: true }));

addEventListener(
  "message",
  async ({ data: { parts, entry, gpu, countProxies, ...host } }) => {
    const snapshot = nextMessage().then(({ data }) => data);
    holdLock(`wayfare worker ${Math.random()}`);
    const [{ startInterpreter, census, everyFrame, interruptEvery }, { reroute }, transport, cache] = await Promise.all(
      ["interpreter.js", "channel.js", "transport.js", "cache.js"].map((name) => import(parts[name])),
    );
    cache.prepare(host.database);
    // A port among the page's notes takes the place of the scene's, in order with them.
    host.ui.addEventListener("message", ({ data }) => data instanceof MessagePort && reroute(host.scene, data));
    const [{ pyodide }, shim] = await Promise.all([startInterpreter(parts, snapshot, countProxies), gpu && import(gpu)]);
    if (shim) pyodide.registerJsModule("wayfare_gpu", { ...shim });
    const services = { fail, transport, cache, everyFrame, census: () => census(pyodide, countProxies) };
    services.interruptEvery = (seconds) => interruptEvery(pyodide, seconds);
    await pyodide.pyimport("wayfare.web.launch").launch(entry, { ...host, ...services });
  },
  { once: true },
);
