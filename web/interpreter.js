// Starts one Python interpreter from files that are already downloaded. The page and every worker start this way.

const CODE = "/lib/code.zip";
const ARCHIVES = ["code.zip", "solo.zip", "terrain.zip"];
const EXTENSIONS = "/lib/extensions";

// With this, Pyodide runs every task on a stack of its own, for a `run_sync` that nothing here calls. Chromium on Arm now
// and then walks off the end of such a stack when it takes a trace, which crashes the tab.
delete WebAssembly.Suspending;

let direct; // Of this thread's interpreter.

// Asking for the next frame from here rather than from Python saves a crossing, a tenth of a frame's CPU.
export function everyFrame(draw, stopped) {
  const call = direct.callback(draw);
  let drawing = true;
  stopped?.then(() => (drawing = false));
  requestAnimationFrame(function frame(stamp) {
    if (!drawing) return;
    call(stamp / 1000);
    requestAnimationFrame(frame);
  });
}

/** What an interpreter holds. Pyodide counts its proxies of Python objects only if it was told to from the start. */
export const census = ({ _module: core }, countProxies) => ({
  heap_bytes: core.HEAP8.length,
  js_proxies: core._hiwire_num_refs(),
  py_proxies: countProxies ? core.pyproxy_alloc_map.size : undefined,
});

/**
 * Has SIGINT raised this often while Python runs. Python polls index 0 of its interrupt buffer, which is meant to be
 * shared with another thread, and may as well be a getter that looks at the clock.
 */
export function interruptEvery(pyodide, seconds) {
  const SIGINT = 2;
  let last = 0;
  pyodide.setInterruptBuffer({
    get 0() {
      const now = Date.now(); // It is much quicker than `performance.now`, and may be set back.
      if (Math.abs(now - last) < 1000 * seconds) return 0;
      last = now;
      return SIGINT;
    },
    set 0(_) {},
  });
}

/** Links the extension modules before anything runs, so that they lie at the same addresses in every interpreter. */
function install(core, parts) {
  core.FS.mkdirTree(EXTENSIONS);
  for (const [name, part] of Object.entries(parts)) {
    if (ARCHIVES.includes(name)) core.FS.writeFile(`/lib/${name}`, part, { canOwn: true });
    if (!name.endsWith(".so")) continue;
    const path = `${EXTENSIONS}/${name}`;
    core.FS.writeFile(path, ""); // `dlopen` would copy its bytes to the heap, for good.
    core.preloadedWasm[path] = core.loadWebAssemblyModule(part, {}, path);
  }
}

// A snapshot is an interpreter's memory once it has imported what all of them need, so that no other has to. This leans
// on Pyodide's private means for snapshots, and holds only between interpreters that were linked alike.

/** Python must be at rest, and hold no JavaScript object but Pyodide's own. */
function takeSnapshot(core) {
  const { HEAPU8: heap } = core;
  const [gap, rest, end] = [core._emscripten_stack_get_end(), core._emscripten_stack_get_base(), core._sbrk(0)];
  const bytes = new Uint8Array(gap + end - rest); // Without the stack, which is a third of it.
  bytes.set(heap.subarray(0, gap));
  bytes.set(heap.subarray(rest, end), gap);
  const references = core.API.serializeHiwireState();
  return { bytes, layout: { gap, rest, size: heap.length, functions: core.wasmTable.length, references } };
}

/** For an interpreter that is linked and has not run. Pyodide calls this in the place of its own. */
function restoreSnapshot(core, { bytes, layout }) {
  if (core.wasmTable.length !== layout.functions) throw new Error("The snapshot is of an interpreter linked otherwise.");
  if (layout.size > core.HEAPU8.length) core.growMemory(layout.size);
  core.HEAPU8.set(bytes.subarray(0, layout.gap));
  core.HEAPU8.set(bytes.subarray(layout.gap), layout.rest);
  return layout.references;
}

/**
 * `parts` maps a file's plain name to its bytes, its compiled module (.wasm, .so) or its blob URL (scripts).
 * `snapshot` is one, or the promise of one. With none, it starts from nothing, and takes one. Resolves to both.
 */
export async function startInterpreter(parts, snapshot, countProxies) {
  const modules = ["loader.mjs", "glue.mjs", "channel.js", "direct.js"].map((name) => import(parts[name]));
  const [{ loadPyodide }, glue, channel, { bind }] = await Promise.all(modules);

  async function createPyodideModule(settings) {
    settings.preRun.push((core) => install(core, parts));
    const core = await glue.default(settings);
    snapshot = await snapshot;
    core.API.restoreSnapshot = () => restoreSnapshot(core, snapshot);
    return core;
  }

  const pyodide = await loadPyodide({
    createPyodideModule,
    wasmModule: parts["python.wasm"],
    stdLib: parts["library.zip"],
    indexURL: "file:///", // Any absolute URL: nothing is fetched from it.
    enableRunUntilComplete: false,
    _loadSnapshot: snapshot && new Uint8Array(), // It says only that `restoreSnapshot` is to be called.
  });
  if (!snapshot) {
    pyodide.runPython(`import sys; sys.path.append("${CODE}"); import wayfare.web.launch as launch; launch.prepare()`);
    snapshot = takeSnapshot(pyodide._module);
  }
  if (countProxies) pyodide._module.enable_pyproxy_allocation_tracing();
  direct = bind(pyodide._module);
  pyodide.registerJsModule("wayfare_direct", { builtin: direct.builtin });
  pyodide.registerJsModule("wayfare_channel", { open: (port) => channel.open(port, direct.builtin) });
  return { pyodide, snapshot };
}
