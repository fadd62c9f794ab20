// Admits a link, and checks that this browser can play it, before any byte of the engine is fetched.
// This and what it imports use nothing recent, so that a browser too old to play can still say so.

import { download, NetworkError } from "./download.js";
import { fail, failed, setState, showEngineProgress } from "./screen.js";

const ADMISSION_TIMEOUT_MS = 15_000;
const ADAPTER_PATIENCE_MS = 10_000;
const MAX_RELOADS = 2;
const DEPLOYMENT_ID = /^[A-Za-z0-9_-]{1,64}$/;
const SECRET = /^[\w-]{1,64}/; // A chat program may leave a sentence's full stop on a link.
const REASON_BY_STATUS = { 401: "unauthorized", 403: "forbidden", 404: "unknown", 410: "unknown", 429: "too-many" };

const config = JSON.parse(document.getElementById("config").text);

/** The secret in the link's fragment, or else the one that an earlier link to this world left in `storage`. */
function secret(name, storage, id, { keep = false } = {}) {
  const place = `wayfare ${name} ${new URL(`./?world=${id}`, location.href)}`;
  const offered = new URLSearchParams(location.hash.slice(1)).get(name)?.match(SECRET)?.[0];
  try {
    if (offered && keep) window[storage].setItem(place, offered);
    return offered ?? window[storage].getItem(place) ?? "";
  } catch {
    return offered ?? ""; // Storage is denied.
  }
}

const invitationTo = (id, options) => secret("invite", "localStorage", id, options);
const keyTo = (id, options) => secret("key", "sessionStorage", id, options);

/** Each check resolves to what it found, or shows its page and resolves to nothing. */
async function admit() {
  const query = new URLSearchParams(location.search);
  const id = query.get("world") || config.admission?.deployment;
  if (config.catalog) return admitFromCatalog(id);
  if (!id) return fail("missing");
  if (id === config.admission?.deployment) return config.admission;
  if (!DEPLOYMENT_ID.test(id)) return fail("unknown");
  try {
    const signal = AbortSignal.timeout(ADMISSION_TIMEOUT_MS);
    const room = query.has("room") ? `?${new URLSearchParams({ room: query.get("room") })}` : "";
    const headers = { "Wayfare-Invitation": invitationTo(id), "Wayfare-Key": keyTo(id) };
    const response = await fetch(`admission/${id}.json${room}`, { cache: "no-cache", headers, signal });
    const refusal = response.headers.get("Wayfare-Refusal");
    if (refusal) return fail(refusal);
    if (!response.ok) return fail(REASON_BY_STATUS[response.status] ?? "offline", `HTTP ${response.status}`);
    const admission = await response.json();
    if (admission?.deployment !== id) return fail("unknown", "The server answered for another world.");
    return { ...admission, restricted: response.headers.has("Wayfare-Restricted") };
  } catch (error) {
    // Some static hosts answer every unknown path with a page of their own.
    return fail(error instanceof SyntaxError ? "unknown" : "offline", String(error));
  }
}

/** A link that names no world gets the list of them. */
async function admitFromCatalog(id) {
  try {
    const worlds = await (await import("./catalog.js")).openCatalog(config.catalog);
    document.getElementById("unsigned").hidden = config.catalog.key !== null;
    if (id) return worlds.find(({ admission }) => admission.deployment === id)?.admission ?? fail("unknown");
    await (await import("./listing.js")).list(worlds);
    setState("listing");
  } catch (error) {
    const otherwise = error instanceof SyntaxError ? "signature" : "offline";
    fail(error.reason ?? REASON_BY_STATUS[error.status] ?? otherwise, error.message);
  }
}

async function findAdapter() {
  if (!isSecureContext) return fail("insecure");
  if (!navigator.gpu) return fail("no-webgpu", "navigator.gpu is missing.");
  // It came after everything else that the player needs of a browser.
  if (!("info" in GPUAdapter.prototype)) return fail("no-webgpu", "This browser's WebGPU is too old.");
  // A busy machine answers late and some browsers never do. The page says that, and goes on waiting.
  const timer = setTimeout(setState, ADAPTER_PATIENCE_MS, "awaiting-adapter");
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" }).catch(() => null);
  clearTimeout(timer);
  return adapter ?? fail("no-webgpu", "The browser gave no graphics adapter.");
}

/** As Python gets it: with absolute URLs, and with the invitation, which the room checks again. */
function completed(admission) {
  const invitation = invitationTo(admission.deployment, { keep: true });
  const [content, rooms] = [admission.content, admission.rooms].map((url) => new URL(url, document.baseURI).href);
  const origins = (config.admission ?? config.catalog)?.origins ?? []; // Nothing that was fetched may widen what the page allows.
  return { ...admission, content, rooms: rooms.replace(/^http/, "ws"), origins, invitation };
}

function preload(href) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`Could not load ${href}`));
    document.head.append(Object.assign(document.createElement("link"), { rel: "modulepreload", href, onload, onerror }));
  });
}

/** A page remembers that a module failed, so only a new page can ask again. It waits until the line is back. */
async function startOver(error, downloaded) {
  await downloaded;
  const reloads = history.state ?? 0;
  history.replaceState(reloads < MAX_RELOADS ? reloads + 1 : null, "");
  if (reloads === MAX_RELOADS) throw error;
  location.reload();
  await failed;
}

let setCommand;
// Pyodide destroys the proxy of a plain Python function when the call returns, so a copy is kept.
const handler = new Promise((resolve) => (setCommand = (run) => resolve(run.copy?.() ?? run)));
globalThis.wayfare = {
  async command(name, args = {}) {
    const run = await Promise.race([handler, failed]);
    if (!run) throw new Error(`The player did not start: ${document.documentElement.dataset.reason}`);
    return JSON.parse(await run(name, JSON.stringify(args)));
  },
};

// A link that differs from this page's only by its fragment would otherwise do nothing.
addEventListener("hashchange", () => /[#&](invite|key)=/.test(location.hash) && location.reload());

const admission = await admit();
const adapter = admission && (await findAdapter());
if (adapter) {
  document.title = document.getElementById("world-title").textContent = admission.title;
  setState("loading");
  const { headStart, pyscript } = config.boot;
  const ofPage = ["./gpu.js", "./snapshot-cache.js"].map((name) => new URL(name, import.meta.url));
  const scripts = ofPage.concat(headStart, Object.values(pyscript));
  // Asked for first, so that they do not queue behind the megabytes.
  const modules = Promise.all([import("./page.js"), ...scripts.map(preload)]);
  const terrain = admission.terrain && config.boot.terrain;
  const downloaded = download({ ...config.boot.downloads, ...terrain }, showEngineProgress);
  downloaded.catch((error) => fail(error instanceof NetworkError ? "offline" : "crash", error));
  const [{ play }] = await modules.catch((error) => startOver(error, downloaded));
  const key = keyTo(admission.deployment, { keep: true });
  await play(config, downloaded, { admission: JSON.stringify(completed(admission)), key, adapter, setCommand });
}
