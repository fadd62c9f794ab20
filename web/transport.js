// Moves the bytes of a download. The store in worker/content decides what, when and how often.

// Reads a body here, because each await in Python costs about as much as a small file does. It stops past `most` bytes.
export async function fetchBytes(url, cache, most, stallMs, arrived) {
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

/** Returns a function that starts a request and returns its abort. Nothing is called back after an abort. */
export function requester(began, arrived, ended) {
  async function run(number, url, range, follow, signal) {
    let error = "";
    const unlessFailed = (promise) => promise.catch((reason) => void (error = String(reason)));
    // Past the HTTP cache, which could repeat bad bytes, and which lets ranges of one file through one at a time.
    const options = { cache: "no-store", headers: range ? { range } : {}, redirect: follow ? "follow" : "manual" };
    const response = await unlessFailed(fetch(url, { ...options, signal }));
    if (response && !signal.aborted) {
      began(number, response.status, response.headers.get("Content-Range") ?? "", response.url);
    }
    const reader = response?.body?.getReader();
    for (let chunk; reader && (chunk = (await unlessFailed(reader.read()))?.value) && !signal.aborted; ) {
      arrived(number, chunk);
    }
    if (!signal.aborted) ended(number, error);
  }

  return (...request) => {
    const controller = new AbortController();
    run(...request, controller.signal);
    return () => controller.abort();
  };
}
