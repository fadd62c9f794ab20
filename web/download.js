// Fetches each runtime file once, in the form that can be handed to any number of interpreters.

const OUTAGE_MS = 40_000; // With no new byte of any file.
const [FIRST_RETRY_MS, MAX_RETRY_MS] = [100, 3200];
const PASSING_STATUSES = [408, 425, 429, 500, 502, 503, 504];
const WASM = "application/wasm";

/** By URL, the files that came from elsewhere than the service worker, so that it need not download them again. */
export const bodies = new Map();

/** The connection or the server failed in a way that may pass. */
export class NetworkError extends Error {}

const isNew = (response) => !response.headers.has("Wayfare-Digest");
const isInServiceWorker = async (url) => navigator.serviceWorker.controller && caches.match(url);

/** Resolves to the `parts` of interpreter.js, and tells `onProgress` the fraction of the bytes that has arrived. */
export async function download(files, onProgress) {
  const total = Object.values(files).reduce((sum, { size }) => sum + size, 0);
  const furthest = {}; // By URL, so that bytes which come again are not counted again.
  const outage = Promise.withResolvers();
  let arrived = 0;
  let trouble = "The download stalled.";
  let timer, isOver;

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(() => outage.reject(new NetworkError(trouble)), OUTAGE_MS);
  }

  function advance(url, length) {
    const fresh = length - (furthest[url] ??= 0);
    if (fresh <= 0) return;
    furthest[url] += fresh;
    onProgress((arrived += fresh) / total);
    expectMore();
  }

  async function read(response, { url, size }) {
    const [reader, bytes] = [response.body.getReader(), new Uint8Array(size)];
    let length = 0;
    for (let chunk; (chunk = (await reader.read()).value) && length + chunk.length <= size; length += chunk.length) {
      bytes.set(chunk, length);
      advance(url, length + chunk.length);
    }
    if (length !== size) throw new Error(`it is not the expected ${size} bytes`);
    if (isNew(response)) bodies.set(url, bytes);
    return bytes;
  }

  async function fetchPart(name, file) {
    const isWasm = /\.(wasm|so)$/.test(name);
    const isKept = isWasm && isInServiceWorker(file.url).catch(() => false);
    const response = await fetch(file.url);
    const Failure = PASSING_STATUSES.includes(response.status) ? NetworkError : Error;
    if (!response.ok) throw new Failure(`the server answered ${response.status}`);
    if (isWasm) {
      // The browser keeps compiled code between visits only for the response itself, so a clone is counted.
      const counted = (await isKept) ? advance(file.url, file.size) : read(response.clone(), file);
      const isTyped = response.headers.get("Content-Type") === WASM; // Not on a host whose table lacks the type.
      const typed = isTyped ? response : new Response(response.body, { headers: { "Content-Type": WASM } });
      return (await Promise.all([WebAssembly.compileStreaming(typed), counted]))[0];
    }
    const bytes = await read(response, file);
    if (!name.endsWith("js")) return bytes;
    return URL.createObjectURL(new Blob([bytes, `\n//# sourceURL=${file.url}`], { type: "text/javascript" }));
  }

  const parts = Object.entries(files).map(async ([name, file]) => {
    for (let wait = FIRST_RETRY_MS; !isOver; wait = Math.min(2 * wait, MAX_RETRY_MS)) {
      try {
        return [name, await fetchPart(name, file)];
      } catch (error) {
        trouble = `Could not load ${file.url}: ${error.message}`;
        // Only a failed connection makes `fetch` or a body's reader throw a TypeError.
        if (!(error instanceof TypeError || error instanceof NetworkError)) throw new Error(trouble);
      }
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  });
  expectMore();
  return Object.fromEntries(await Promise.race([Promise.all(parts), outage.promise]).finally(() => (isOver = true)));
}
