// Keeps one snapshot for this folder between visits. It is given back only whole, and only to the same runtime in the
// same browser. Where storage is denied or slow, there is none.

const cacheName = `wayfare-snapshot ${new URL(".", location.href)}`;
const DIGEST = "Wayfare-Digest";
const PATIENCE_MS = 1000; // It takes about as long to make another.

async function digestOf(data) {
  const hash = await crypto.subtle.digest("SHA-256", typeof data === "string" ? new TextEncoder().encode(data) : data);
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}

/** `downloads` name the runtime's files by their hashes. */
export function openSnapshotCache(downloads) {
  const seal = async (bytes, layout) =>
    digestOf(JSON.stringify([downloads, navigator.userAgent, layout, await digestOf(bytes)]));

  async function read() {
    const [memory, index] = await Promise.all(["memory", "layout"].map((key) => caches.match(key, { cacheName })));
    if (!memory || !index) return;
    const [buffer, layout] = await Promise.all([memory.arrayBuffer(), index.json()]);
    if ((await seal(buffer, layout)) === index.headers.get(DIGEST)) return { bytes: new Uint8Array(buffer), layout };
  }

  async function write({ bytes, layout }) {
    const cache = await caches.open(cacheName);
    await cache.put("memory", new Response(bytes));
    await cache.put("layout", Response.json(layout, { headers: { [DIGEST]: await seal(bytes, layout) } }));
  }

  const erase = async () => caches.delete(cacheName);
  const reading = read().catch(console.info);
  return {
    find: () => Promise.race([reading, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]),
    keep: (snapshot) => write(snapshot).catch(console.info),
    forget: () => erase().catch(console.info),
  };
}
