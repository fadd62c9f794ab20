// Starts the page's interpreter, through PyScript, and the first workers beside it. From then on Python joins,
// watches and replaces the workers. host.py says what it is given.

import { bodies, download } from "./download.js";
import * as gpu from "./gpu.js";
import { fail, failed, setState, settled, showWorldProgress } from "./screen.js";
import { openSnapshotCache } from "./snapshot-cache.js";

const PYSCRIPT_PLUGINS = ["codemirror", "deprecations-manager", "donkey", "error", "py-editor", "py-game", "py-terminal"];
const QUERY = new URLSearchParams(location.search);
const COUNT_PROXIES = QUERY.get("count") === "proxies";

const root = document.documentElement;
const crashed = () => root.dataset.reason === "crash";
const append = (tag, properties) => document.head.appendChild(Object.assign(document.createElement(tag), properties));
const load = (url) => import(new URL(url, document.baseURI));

const snapshot = Promise.withResolvers(); // Every worker starts from the one that the page found or took.
const interpreter = Promise.withResolvers();

/** PyScript takes this module for Pyodide's loader, and so gets the interpreter that is already starting. */
export const loadPyodide = () => interpreter.promise;

/** For each name in `ports`, the worker gets one end of a new channel and the handle gets the other. */
function startWorker(name, { ports, ...message }, waitS) {
  const { promise: ended, resolve } = Promise.withResolvers();
  const gone = () => resolve({ reason: "gone", detail: "The worker is gone." });
  let worker, watched;

  function start() {
    // In a sandboxed frame, which has no origin, Chromium starts no module worker from a blob.
    worker = new Worker(message.parts["worker.js"], { type: origin === "null" ? "classic" : "module", name });
    worker.onmessage = ({ data }) => (data.lock ? (watched = navigator.locks.request(data.lock, gone)) : resolve(data));
    worker.onerror = (event) => {
      event.preventDefault();
      resolve({ reason: "crash", detail: `In the worker: ${event.message ?? "its script did not load"}` });
    };
    const portsAndCanvas = Object.values(message).filter((value) => value instanceof EventTarget);
    worker.postMessage(message, portsAndCanvas);
    snapshot.promise.then((taken) => worker.postMessage(taken));
  }

  function stop() {
    resolve({ reason: "" });
    clearTimeout(timer);
    worker?.terminate();
  }

  const handle = { ended, stop, kill: () => (watched ? worker.terminate() : gone()) };
  for (const key of ports) ({ port1: handle[key], port2: message[key] } = new MessageChannel());
  const timer = waitS ? setTimeout(start, 1000 * waitS) : start();
  failed.then(stop);
  return handle;
}

// A canvas can be handed over only once, so each worker has its own. It lies under the page's, which takes the input.
function startRenderer(host, scene, waitS) {
  const picture = Object.assign(document.createElement("canvas"), { id: "picture" });
  host.canvas.before(picture);
  const message = { scene, canvas: picture.transferControlToOffscreen(), gpu: import.meta.resolve("./gpu.js") };
  const worker = host.startWorker("renderer", waitS, { ...message, touchPoints: navigator.maxTouchPoints });
  worker.ended.then(() => picture.remove());
  return worker;
}

async function startPyScript(urls, entry) {
  const text = `from wayfare.web.launch import launch\nfrom wayfare_page import host\nawait launch("${entry}", host)`;
  append("script", { type: "py", text });
  const config = { interpreter: import.meta.url, plugins: PYSCRIPT_PLUGINS.map((name) => `!${name}`) };
  // PyScript loads its plugins for MicroPython too, unless that is configured as well.
  for (const tag of ["py-config", "mpy-config"]) append(tag, { textContent: JSON.stringify(config) });
  const { hooks } = await load(urls["pyscript/core.js"]);
  hooks.worker.onBeforeRunAsync.clear(); // PyScript would pass this hook through `Function`, which our policy forbids.
  hooks.main.onReady.add(({ io }) => (io.stderr = (error) => fail("crash", error)));
}

/** Resolves to whether the service worker has all `files`. With `offline` it keeps the page too. */
async function keepRuntime(files, offline) {
  if (root.dataset.reason === "offline") return;
  const registration = await navigator.serviceWorker.register("service-worker.js");
  const { port1, port2 } = new MessageChannel();
  const worker = registration.installing ?? registration.waiting ?? registration.active;
  worker.postMessage({ files, bodies, offline }, [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(data)));
}

/** `boot` and `files` are bundle.py's, and `fromGate` is the start of the host. */
export async function play({ boot, files }, downloaded, fromGate) {
  // Nothing is stored until start-up is over. Storage may be denied, and play does not need it.
  const kept = settled.then(() => keepRuntime(files, "room" in boot.workers)).catch(console.info);
  kept.then(() => bodies.clear());
  const snapshots = openSnapshotCache(boot.downloads);
  const isPlayer = boot.page.startsWith("wayfare.player");
  const drawsInWorker = isPlayer && QUERY.get("renderer") === "worker";
  if (isPlayer && !drawsInWorker) gpu.open(fromGate.adapter, (await load(boot.headStart)).default);
  void startPyScript(boot.pyscript, boot.page);

  const parts = await downloaded;
  const gameFiles = boot.gameFiles.map((name) => parts[name]);
  for (const name of boot.gameFiles) delete parts[name]; // Only the room's worker is sent them.
  const common = { parts, admission: fromGate.admission, countProxies: COUNT_PROXIES, hostname: location.hostname };
  const canvas = document.getElementById("view");
  const host = { ...fromGate, canvas, setState, fail, failed, progress: showWorldProgress };
  host.startWorker = (name, waitS, more) =>
    startWorker(name, { ...common, ...boot.workers[name], files: name === "room" && gameFiles, ...more }, waitS);
  host.startRenderer = canvas.transferControlToOffscreen && ((scene, waitS) => startRenderer(host, scene, waitS));
  host.terrainCode = async () => (parts["terrain.zip"] ??= (await download(boot.terrain, () => {}))["terrain.zip"]);
  host.room = boot.workers.room && host.startWorker("room");
  host.terrain = parts["terrain.zip"] && host.startWorker("terrain");
  host.simulation = boot.workers.simulation && host.startWorker("simulation");
  host.renderer = drawsInWorker ? host.startRenderer?.(host.simulation.scene) : undefined;
  Object.assign(host, { scene: host.simulation?.scene, ui: host.simulation?.ui });
  if (!isPlayer) host.simulation?.ended.then(({ reason, detail }) => fail(reason, detail));

  const { startInterpreter, census, everyFrame } = await import(parts["interpreter.js"]);
  const found = await snapshots.find();
  if (found) snapshot.resolve(found);
  // One that may have caused a crash gets no second try.
  const stored = settled.then(() => (crashed() ? snapshots.forget() : found || snapshot.promise.then(snapshots.keep)));
  host.kept = stored.then(() => kept);
  const { pyodide, snapshot: taken } = await startInterpreter(parts, found, COUNT_PROXIES);
  snapshot.resolve(taken);
  host.everyFrame = (draw) => everyFrame(draw, failed);
  host.census = () => census(pyodide, COUNT_PROXIES);
  pyodide.registerJsModule("wayfare_gpu", { ...gpu });
  pyodide.registerJsModule("wayfare_page", { host });
  interpreter.resolve(pyodide);
}
