// Fetches each runtime file once, in the form that can be handed to any number of interpreters.

/** Resolves to the `parts` of interpreter.js, and tells `onProgress` the fraction of the bytes that has arrived. */
export async function download(files, onProgress) {
  const total = Object.values(files).reduce((sum, { size }) => sum + size, 0);
  let arrived = 0;

  async function read(response, { size }, bytes) {
    const reader = response.body.getReader();
    let length = 0;
    for (let chunk; (chunk = (await reader.read()).value) && length + chunk.length <= size; length += chunk.length) {
      bytes?.set(chunk, length);
      onProgress((arrived += chunk.length) / total);
    }
    if (length !== size) throw new Error(`it is not the expected ${size} bytes`);
    return bytes;
  }

  async function fetchPart(name, file) {
    const response = await fetch(file.url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (name.endsWith(".wasm")) {
      // The browser keeps compiled code between visits only for the response itself, so a clone is counted.
      const counted = read(response.clone(), file);
      return (await Promise.all([WebAssembly.compileStreaming(response), counted]))[0];
    }
    const bytes = await read(response, file, new Uint8Array(file.size));
    if (!name.endsWith("js")) return bytes;
    return URL.createObjectURL(new Blob([bytes, `\n//# sourceURL=${file.url}`], { type: "text/javascript" }));
  }

  const parts = Object.entries(files).map(async ([name, file]) => {
    try {
      return [name, await fetchPart(name, file)];
    } catch (error) {
      throw new Error(`Could not load ${file.url}: ${error.message}`);
    }
  });
  return Object.fromEntries(await Promise.all(parts));
}
