// Starts the page's interpreter (through PyScript) and the worker's side by side.

import * as gpu from "./gpu.js";
import { interpreter } from "./handover.js";
import { fail, failed, setState, showWorldProgress } from "./screen.js";

const PYSCRIPT_PLUGINS = ["codemirror", "deprecations-manager", "donkey", "error", "py-editor", "py-game", "py-terminal"];

const append = (tag, properties) => document.head.appendChild(Object.assign(document.createElement(tag), properties));

function startWorker(parts, entry, host) {
  const worker = new Worker(parts["worker.js"], { type: "module", name: "simulation" });
  worker.onmessage = ({ data }) => fail(data.reason, data.detail);
  worker.onerror = (event) => fail("crash", `In the worker: ${event.message ?? "its script did not load"}`);
  worker.postMessage({ parts, entry, ...host }, [host.scene, host.ui]);
  failed.then(() => worker.terminate());
}

async function startPyScript(urls, entry) {
  for (const href of Object.values(urls)) append("link", { rel: "modulepreload", href });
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

// Asking for the next frame from here rather than from Python saves a crossing, a tenth of a frame's CPU.
function everyFrame(draw) {
  let drawing = true;
  failed.then(() => (drawing = false));
  requestAnimationFrame(function frame(stamp) {
    if (!drawing) return;
    draw(stamp / 1000);
    requestAnimationFrame(frame);
  });
}

export async function play(boot, downloaded, { admission, adapter, setCommand }) {
  void startPyScript(boot.pyscript, boot.page);
  const parts = await downloaded;
  const [scene, ui] = [new MessageChannel(), new MessageChannel()];
  if (boot.worker) startWorker(parts, boot.worker, { admission, scene: scene.port2, ui: ui.port2 });

  const { startInterpreter } = await import(parts["interpreter.js"]);
  const pyodide = await startInterpreter(parts);
  const canvas = document.getElementById("view");
  const host = { admission, scene: scene.port1, ui: ui.port1, canvas, adapter, setState, fail, setCommand, everyFrame };
  pyodide.registerJsModule("wayfare_gpu", { ...gpu });
  pyodide.registerJsModule("wayfare_page", { host: { ...host, progress: showWorldProgress } });
  interpreter.resolve(pyodide);
}
