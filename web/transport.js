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
