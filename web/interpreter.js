// Starts one Python interpreter from files that are already downloaded. The page and every worker start this way.

const CODE = "/lib/code.zip";
const EXTENSIONS = "/lib/extensions";

/** `parts` maps a file's plain name to its bytes, its compiled module (.wasm) or its blob URL (scripts). */
export async function startInterpreter(parts) {
  const [{ loadPyodide }, glue, channel] = await Promise.all(
    ["loader.mjs", "glue.mjs", "channel.js"].map((name) => import(parts[name])),
  );
  const pyodide = await loadPyodide({
    createPyodideModule: glue.default,
    wasmModule: parts["python.wasm"],
    stdLib: parts["library.zip"],
    indexURL: location.origin,
    enableRunUntilComplete: false,
  });
  const { FS } = pyodide;
  FS.writeFile(CODE, parts["code.zip"], { canOwn: true });
  FS.mkdir(EXTENSIONS);
  for (const name of Object.keys(parts).filter((name) => name.endsWith(".so"))) {
    FS.writeFile(`${EXTENSIONS}/${name}`, parts[name], { canOwn: true });
  }
  // Without the working folder, where PyScript writes its sources, `import pyscript` finds the precompiled one.
  pyodide.runPython(`import sys; sys.path[:] = [sys.path[1], "${CODE}"]`);
  pyodide.registerJsModule("wayfare_channel", { ...channel });
  return pyodide;
}
