// Starts the page's interpreter (through PyScript) and the workers' side by side. Python decides what becomes of a
// worker that ends.

import { download } from "./download.js";
import * as gpu from "./gpu.js";
import { interpreter } from "./handover.js";
import { fail, failed, setState, settled, showWorldProgress } from "./screen.js";
import { openShelf } from "./snapshot-shelf.js";

const PYSCRIPT_PLUGINS = ["codemirror", "deprecations-manager", "donkey", "error", "py-editor", "py-game", "py-terminal"];
const PLAYER = "wayfare.player";
const QUERY = new URLSearchParams(location.search);
const COUNT_PROXIES = QUERY.get("count") === "proxies";

const crashed = () => document.documentElement.dataset.reason === "crash";
const append = (tag, properties) => document.head.appendChild(Object.assign(document.createElement(tag), properties));

const snapshot = Promise.withResolvers(); // Every worker starts from the one that the page found or took.
const running = new Set();
const stopAll = () => running.forEach((worker) => worker.stop());

// Its ports work at once, though it starts only after `waitS`. `ended` resolves when it fails, dies or is stopped.
function startWorker(name, parts, message, waitS, leave) {
  const { promise: ended, resolve } = Promise.withResolvers();
  const { port1: ui, port2 } = new MessageChannel();
  const gone = () => resolve({ reason: "gone", detail: "The worker is gone." });
  let worker, watched;

  function start() {
    // In a sandboxed frame, which has no origin, Chromium starts no module worker from a blob.
    worker = new Worker(parts["worker.js"], { type: origin === "null" ? "classic" : "module", name });
    worker.onmessage = ({ data }) => (data.lock ? (watched = navigator.locks.request(data.lock, gone)) : resolve(data));
    worker.onerror = (event) => {
      event.preventDefault();
      resolve({ reason: "crash", detail: `In the worker: ${event.message ?? "its script did not load"}` });
    };
    const transfers = [port2, message.scene, message.canvas, message.door, message.terrain].filter(Boolean);
    worker.postMessage({ parts, countProxies: COUNT_PROXIES, ui: port2, ...message }, transfers);
    snapshot.promise.then((taken) => worker.postMessage(taken));
  }

  const timer = waitS ? setTimeout(start, 1000 * waitS) : start();
  const handle = {
    ui,
    ended,
    feed: (scene) => ui.postMessage(scene, [scene]),
    newScene() {
      const { port1, port2 } = new MessageChannel();
      handle.feed(port2);
      return port1;
    },
    kill: () => (watched ? worker.terminate() : gone()),
    stop() {
      resolve({ reason: "" });
      clearTimeout(timer);
      worker?.terminate();
      running.delete(handle);
      leave?.();
    },
  };
  running.add(handle);
  failed.then(stopAll); // The failure may have come already.
  return handle;
}

// The terrain's worker belongs to one simulation, which asks over `door` for its start and for a successor.
function offerTerrain(parts, { entry, downloads }, waitS) {
  const { port1, port2: door } = new MessageChannel();
  const message = { entry, source: downloads["terrain.zip"].url, database: "wayfare-tiles" };
  let worker, opening;

  function start(waitS) {
    worker?.stop();
    const { ui, ended } = (worker = startWorker("terrain", parts, message, waitS));
    port1.postMessage(["line", ui], [ui]);
    ended.then(({ reason, detail }) => reason && port1.postMessage(["ended", detail]));
  }

  async function open(waitS) {
    if (!parts["terrain.zip"]) Object.assign(parts, await download(downloads, () => {}));
    port1.postMessage(["code", parts["terrain.zip"]]);
    if (port1.onmessage) start(waitS);
  }

  port1.onmessage = ({ data: [kind, waitS] }) =>
    kind === "restart" ? start(waitS) : (opening ??= open(0).catch((error) => fail("offline", error)));
  if (parts["terrain.zip"]) opening = open(waitS);
  return { door, kill: () => worker?.kill(), close: () => ((port1.onmessage = null), worker?.stop()) };
}

function startSimulation(parts, boot, admission, waitS, door) {
  const { port1, port2 } = new MessageChannel();
  const terrain = offerTerrain(parts, boot.terrain, waitS);
  const message = { entry: boot.worker, admission, scene: port2, door, terrain: terrain.door };
  return Object.assign(startWorker("simulation", parts, message, waitS, terrain.close), { scene: port1, terrain });
}

// A canvas can be handed over only once, so each worker has its own. It lies under the page's, which takes the input.
function startRenderer(parts, view, scene, waitS) {
  const picture = Object.assign(document.createElement("canvas"), { id: "picture" });
  view.before(picture);
  const message = { entry: `${PLAYER}.offscreen`, scene, canvas: picture.transferControlToOffscreen() };
  Object.assign(message, { gpu: import.meta.resolve("./gpu.js"), touchPoints: navigator.maxTouchPoints });
  return startWorker("renderer", parts, message, waitS, () => picture.remove());
}

async function startPyScript(urls, entry) {
  append("script", {
    type: "py",
    text: `from wayfare.web.launch import launch\nfrom wayfare_page import host\nawait launch("${entry}", host)`,
  });
  const config = {
    interpreter: import.meta.resolve("./handover.js"),
    plugins: PYSCRIPT_PLUGINS.map((name) => `!${name}`),
  };
  // PyScript loads its plugins for MicroPython too, unless that is configured as well.
  for (const tag of ["py-config", "mpy-config"]) append(tag, { textContent: JSON.stringify(config) });
  const { hooks } = await import(new URL(urls["pyscript/core.js"], document.baseURI));
  hooks.worker.onBeforeRunAsync.clear(); // PyScript would pass this hook through `Function`, which our policy forbids.
  hooks.main.onReady.add(({ io }) => (io.stderr = (error) => fail("crash", error)));
}

export async function play(boot, downloaded, { admission, adapter, setCommand, kept }) {
  const shelf = openShelf(boot.downloads);
  const drawsHere = boot.page.startsWith(PLAYER) && QUERY.get("renderer") !== "worker";
  if (drawsHere) gpu.open(adapter, (await import(new URL(boot.headStart, document.baseURI))).default);
  void startPyScript(boot.pyscript, boot.page);
  const [parts, solo] = await Promise.all([downloaded, boot.solo && import(new URL(boot.solo.script, document.baseURI))]);
  const canvas = document.getElementById("view");
  const host = { admission, canvas, adapter, setState, fail, failed, setCommand, progress: showWorldProgress };
  host.solo = solo?.openSolo(parts, boot.solo.files, admission, startWorker);
  host.startSimulation = (waitS) => startSimulation(parts, boot, admission, waitS, host.solo?.door());
  host.startRenderer = canvas.transferControlToOffscreen && ((...rest) => startRenderer(parts, canvas, ...rest));
  host.simulation = host.renderer = undefined;
  if (boot.worker) {
    const { scene, ui, ended } = (host.simulation = host.startSimulation());
    Object.assign(host, { scene, ui });
    if (!boot.page.startsWith(PLAYER)) ended.then(({ reason, detail }) => fail(reason, detail));
    else if (QUERY.get("renderer") === "worker") host.renderer = host.startRenderer?.(scene);
  }

  const { startInterpreter, census, everyFrame } = await import(parts["interpreter.js"]);
  const found = await shelf.find();
  if (found) snapshot.resolve(found);
  // It is stored only once start-up is over. One that may have caused a crash gets no second try.
  const shelved = settled.then(() => (crashed() ? shelf.forget() : found || snapshot.promise.then(shelf.keep)));
  host.kept = shelved.then(() => kept);
  const { pyodide, snapshot: taken } = await startInterpreter(parts, found, COUNT_PROXIES);
  snapshot.resolve(taken);
  host.everyFrame = (draw) => everyFrame(draw, failed);
  host.census = () => census(pyodide, COUNT_PROXIES);
  pyodide.registerJsModule("wayfare_gpu", { ...gpu });
  pyodide.registerJsModule("wayfare_page", { host });
  interpreter.resolve(pyodide);
}
