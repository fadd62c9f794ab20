// Keeps one runtime for this folder, and has the host confirm its pages at every visit, whatever headers it sends.
// A kept file is named by its content and checked when stored and when read, so no page gets another release's bytes.

const SCOPE = registration.scope;
const CACHE = `wayfare-runtime ${SCOPE}`; // Other worlds on this origin have their own.
const DIGEST = "Wayfare-Digest"; // Also tells download.js that a file is kept already.
const PAGES = ["", "index.html", "embed.html"].map((name) => SCOPE + name);
const INDEX = `${SCOPE}index.html`; // Offline it answers for the embed page too, whose poster saves nothing then.
const HTML = { "Content-Type": "text/html; charset=utf-8" };
const PATIENCE_MS = 4000;
const RUNTIME = `${SCOPE}static/`;
const CACHED_ONLY = { cache: "only-if-cached", mode: "same-origin" };
const WASM = "application/wasm";
const TYPES = { css: "text/css", js: "text/javascript", svg: "image/svg+xml", so: WASM, wasm: WASM };

const typeOf = (url) => TYPES[url.split(".").pop()] ?? "application/octet-stream";

async function matches(bytes, digest) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash.subarray(0, 8), (byte) => byte.toString(16).padStart(2, "0")).join("") === digest;
}

async function kept(url) {
  const match = () => caches.match(url, { cacheName: CACHE });
  const checked = await match();
  if (!checked) return;
  // What the first visit compiled is filed with the HTTP cache's copy, which `store` saw to be right or replaced.
  const first = typeOf(url) === WASM && (await fetch(url, CACHED_ONLY).catch(() => null));
  if (first?.ok) return first;
  // One copy is checked and one is the answer: a clone costs more, and compiled code is filed with a stored response.
  const [bytes, response] = await Promise.all([checked.arrayBuffer().catch(() => new ArrayBuffer(0)), match()]);
  if (await matches(bytes, checked.headers.get(DIGEST))) return response;
  await (await caches.open(CACHE)).delete(url);
}

async function store(cache, url, digest, body) {
  const fetched = async (mode) => (await fetch(url, { cache: mode })).arrayBuffer();
  // If the browser's own cache holds something wrong, such as a host's error page, the last of these replaces it.
  for (const read of [() => body ?? fetched("force-cache"), () => fetched("reload")]) {
    const bytes = await read();
    if (await matches(bytes, digest)) {
      return cache.put(url, new Response(bytes, { headers: { "Content-Type": typeOf(url), [DIGEST]: digest } }));
    }
  }
}

const revalidated = (request) => fetch(request, { cache: "no-cache" });

/** Resolves to whether the kept page is the one that names these files. The host may have a newer one by now. */
async function keepPage(cache, files) {
  const isOurs = async (page) => page?.ok && page.clone().text().then((text) => text.includes(JSON.stringify(files)));
  const page = await revalidated(INDEX).catch(() => null);
  // A new response, because one that was redirected cannot answer a navigation.
  if (await isOurs(page)) await cache.put(INDEX, new Response(await page.blob(), { headers: HTML }));
  return Boolean(await isOurs(await cache.match(INDEX)));
}

async function keepOnly({ files, bodies, offline }) {
  const cache = await caches.open(CACHE);
  const paths = async () => (await cache.keys()).map(({ url }) => url.slice(SCOPE.length));
  const held = await paths();
  const old = held.filter((path) => !(path in files) && !(offline && SCOPE + path === INDEX));
  const prune = () => Promise.all(old.map((path) => cache.delete(SCOPE + path)));
  if (!offline) await prune(); // Otherwise the last version stays until this one can take its place.
  const missing = Object.keys(files).filter((path) => !held.includes(path));
  await Promise.allSettled(missing.map((path) => store(cache, SCOPE + path, files[path], bodies.get(path))));
  const stored = await paths();
  const isWhole = Object.keys(files).every((path) => stored.includes(path));
  if (!offline || !isWhole) return isWhole;
  return (await keepPage(cache, files)) && Boolean(await prune());
}

/** The host's page, or a solo game's kept one if the host cannot be reached, fails or is too slow. */
async function page(request) {
  const fresh = revalidated(request);
  fresh.catch(() => {}); // Whoever is answered with it hears of that.
  const spare = await caches.match(INDEX, { cacheName: CACHE }).catch(console.info);
  if (!spare) return fresh;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh.catch(() => null), late]);
  return response && response.status < 500 ? response : spare;
}

addEventListener("install", (event) => {
  void skipWaiting();
  // Where the browser has static routes, content does not even wake this worker.
  const condition = { urlPattern: "units/*" };
  event.waitUntil(event.addRoutes?.({ condition, source: "network" }).catch(console.info));
});

addEventListener("message", (event) => {
  const done = keepOnly(event.data).catch(() => false);
  event.waitUntil(done.then((isKept) => event.ports[0]?.postMessage(isKept)));
});

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  if (PAGES.includes(request.url.split(/[?#]/)[0])) event.respondWith(page(request));
  else if (request.url.startsWith(RUNTIME)) {
    const response = kept(request.url).catch(console.info);
    event.respondWith(response.then((found) => found ?? revalidated(request)));
  }
});
