// Keeps one runtime for this folder, and has the host confirm its pages at every visit, whatever headers it sends.
// A kept file is named by its content and checked when stored and when read, so no page gets another release's bytes.

const SCOPE = registration.scope;
const CACHE = `wayfare-runtime ${SCOPE}`; // Other worlds on this origin have their own.
const DIGEST = "Wayfare-Digest"; // Also tells download.js that a file is kept already.
const PAGES = ["", "index.html", "embed.html"].map((name) => SCOPE + name);
const RUNTIME = `${SCOPE}static/`;
const CACHED_ONLY = { cache: "only-if-cached", mode: "same-origin" };
const TYPES = { css: "text/css", js: "text/javascript", svg: "image/svg+xml", wasm: "application/wasm" };

async function matches(bytes, digest) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash.subarray(0, 8), (byte) => byte.toString(16).padStart(2, "0")).join("") === digest;
}

async function kept(url) {
  // One copy is checked and one is the answer: a clone costs more, and compiled code is filed with a stored response.
  const [checked, response] = await Promise.all([url, url].map((key) => caches.match(key, { cacheName: CACHE })));
  if (!checked) return;
  // What the first visit compiled is filed with the HTTP cache's copy, which `store` saw to be right or replaced.
  const first = url.endsWith(".wasm") && (await fetch(url, CACHED_ONLY).catch(() => null));
  if (first?.ok) return first;
  const bytes = await checked.arrayBuffer().catch(() => new ArrayBuffer(0));
  if (await matches(bytes, checked.headers.get(DIGEST))) return response;
  await (await caches.open(CACHE)).delete(url);
}

async function store(cache, url, digest, body) {
  const fetched = async (mode) => (await fetch(url, { cache: mode })).arrayBuffer();
  // If the browser's own cache holds something wrong, such as a host's error page, the last of these replaces it.
  for (const read of [() => body ?? fetched("force-cache"), () => fetched("reload")]) {
    const bytes = await read();
    if (await matches(bytes, digest)) {
      const type = TYPES[url.split(".").pop()] ?? "application/octet-stream";
      return cache.put(url, new Response(bytes, { headers: { "Content-Type": type, [DIGEST]: digest } }));
    }
  }
}

async function keepOnly({ files, bodies }) {
  const cache = await caches.open(CACHE);
  const held = (await cache.keys()).map(({ url }) => url.slice(SCOPE.length));
  for (const path of held) if (!(path in files)) await cache.delete(SCOPE + path);
  const missing = Object.keys(files).filter((path) => !held.includes(path));
  await Promise.allSettled(missing.map((path) => store(cache, SCOPE + path, files[path], bodies[path])));
}

const revalidated = (request) => fetch(request, { cache: "no-cache" });

addEventListener("install", (event) => {
  void skipWaiting();
  // Where the browser has static routes, content does not even wake this worker.
  const condition = { urlPattern: "units/*" };
  event.waitUntil(event.addRoutes?.({ condition, source: "network" }).catch(console.info));
});

addEventListener("message", (event) => event.waitUntil(keepOnly(event.data)));

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  if (PAGES.includes(request.url.split(/[?#]/)[0])) event.respondWith(revalidated(request));
  else if (request.url.startsWith(RUNTIME)) {
    const response = kept(request.url).catch(console.info);
    event.respondWith(response.then((found) => found ?? revalidated(request)));
  }
});
