// Fetches each runtime file once, in the form that can be handed to any number of interpreters.

const STALL_MS = 20_000; // With no byte of any file.
const WASM = "application/wasm";

/** By URL, the files that came from elsewhere than the service worker, so that it need not download them again. */
export const bodies = {};

/** The connection failed, rather than the server or the file. */
export class NetworkError extends Error {}

const isNew = (response) => !response.headers.has("Wayfare-Digest");

/** Resolves to the `parts` of interpreter.js, and tells `onProgress` the fraction of the bytes that has arrived. */
export async function download(files, onProgress) {
  const total = Object.values(files).reduce((sum, { size }) => sum + size, 0);
  const stalled = Promise.withResolvers();
  let arrived = 0;
  let timer;

  function expectMore() {
    clearTimeout(timer);
    if (arrived < total) timer = setTimeout(stalled.reject, STALL_MS, new NetworkError("The download stalled."));
  }

  async function read(response, { url, size }, bytes) {
    const reader = response.body.getReader();
    let length = 0;
    for (let chunk; (chunk = (await reader.read()).value) && length + chunk.length <= size; length += chunk.length) {
      bytes?.set(chunk, length);
      onProgress((arrived += chunk.length) / total);
      expectMore();
    }
    if (length !== size) throw new Error(`it is not the expected ${size} bytes`);
    if (isNew(response)) bodies[url] = bytes;
    return bytes;
  }

  async function fetchPart(name, file) {
    const response = await fetch(file.url);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    if (name.endsWith(".wasm")) {
      // The browser keeps compiled code between visits only for the response itself, so a clone is counted.
      const counted = read(response.clone(), file, isNew(response) ? new Uint8Array(file.size) : null);
      const isTyped = response.headers.get("Content-Type") === WASM; // Not on a host whose table lacks the type.
      const typed = isTyped ? response : new Response(response.body, { headers: { "Content-Type": WASM } });
      return (await Promise.all([WebAssembly.compileStreaming(typed), counted]))[0];
    }
    const bytes = await read(response, file, new Uint8Array(file.size));
    if (!name.endsWith("js")) return bytes;
    return URL.createObjectURL(new Blob([bytes, `\n//# sourceURL=${file.url}`], { type: "text/javascript" }));
  }

  const parts = Object.entries(files).map(async ([name, file]) => {
    try {
      return [name, await fetchPart(name, file)];
    } catch (error) {
      // Only a failed connection makes `fetch` or a body's reader throw a TypeError.
      throw new (error instanceof TypeError ? NetworkError : Error)(`Could not load ${file.url}: ${error.message}`);
    }
  });
  expectMore();
  return Object.fromEntries(await Promise.race([Promise.all(parts), stalled.promise]));
}
