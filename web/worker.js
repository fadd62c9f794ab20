// A worker's whole script: it waits for the page's downloads, and then runs an entry module.

const fail = (reason, detail) => postMessage({ reason, detail });

// Reads a body here, because each await in Python costs about as much as a small file does. It stops past `most` bytes.
async function fetchBytes(url, cache, most, stallMs, arrived) {
  const abort = new AbortController();
  const expectMore = () => setTimeout(() => abort.abort(new Error("nothing more came")), stallMs);
  const chunks = [];
  let timer = expectMore();
  let size = 0;
  try {
    const response = await fetch(url, { cache, signal: abort.signal });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const reader = response.body.getReader();
    for (let chunk; size <= most && (chunk = (await reader.read()).value); ) {
      clearTimeout(timer);
      timer = expectMore();
      chunks.push(chunk);
      size += chunk.length;
      if (size < most) arrived(size);
    }
  } finally {
    clearTimeout(timer);
    if (size !== most) abort.abort();
  }
  return chunks.length === 1 ? chunks[0] : await new Blob(chunks).arrayBuffer();
}

// An uncaught error reaches the page by itself, and a rejection does not.
addEventListener("unhandledrejection", ({ reason }) => fail("crash", `In the worker: ${reason?.stack ?? reason}`));

addEventListener(
  "message",
  async ({ data: { parts, entry, ...host } }) => {
    const { startInterpreter } = await import(parts["interpreter.js"]);
    const pyodide = await startInterpreter(parts);
    await pyodide.pyimport("wayfare.web.launch").launch(entry, { ...host, fail, fetchBytes });
  },
  { once: true },
);
