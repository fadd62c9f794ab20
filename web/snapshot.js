// An interpreter's memory once it has imported what all of them need, so that no other has to. This leans on Pyodide's
// private means for snapshots, and holds only between interpreters that were linked alike.

/** Python must be at rest, and hold no JavaScript object but Pyodide's own. */
export function takeSnapshot(core) {
  const { HEAPU8: heap } = core;
  const [gap, rest, end] = [core._emscripten_stack_get_end(), core._emscripten_stack_get_base(), core._sbrk(0)];
  const bytes = new Uint8Array(gap + end - rest); // Without the stack, which is a third of it.
  bytes.set(heap.subarray(0, gap));
  bytes.set(heap.subarray(rest, end), gap);
  const references = core.API.serializeHiwireState();
  return { bytes, layout: { gap, rest, size: heap.length, functions: core.wasmTable.length, references } };
}

/** For an interpreter that is linked and has not run. Pyodide calls this in the place of its own. */
export function restoreSnapshot(core, { bytes, layout }) {
  if (core.wasmTable.length !== layout.functions) throw new Error("The snapshot is of an interpreter linked otherwise.");
  if (layout.size > core.HEAPU8.length) core.growMemory(layout.size);
  core.HEAPU8.set(bytes.subarray(0, layout.gap));
  core.HEAPU8.set(bytes.subarray(layout.gap), layout.rest);
  return layout.references;
}
