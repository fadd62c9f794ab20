// Reads a site's catalog, for the gate and the list alike. Nothing is parsed before its signature or hash is checked.
// server/catalog/document.py gives the format.

const MAX_CATALOG_BYTES = 2 ** 20;
const TIMEOUT_MS = 15_000;
const SIGNATURE_LINE = /^[0-9a-f]{128}\n/;
const SIGNATURE_LINE_BYTES = 129;
const THIS_MACHINE = /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/;

const toText = (bytes) => new TextDecoder().decode(bytes);
const fromHex = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));

/** `reason` names the failure page. */
const refusal = (reason, message) => Object.assign(new Error(message), { reason });

async function read(url, limit, cache) {
  const response = await fetch(url, { cache, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw Object.assign(new Error(`HTTP ${response.status}`), { status: response.status });
  const reader = response.body.getReader();
  const bytes = new Uint8Array(limit);
  let length = 0;
  for (let chunk; (chunk = (await reader.read()).value); length += chunk.length) {
    if (length + chunk.length > limit) {
      await reader.cancel();
      throw refusal("signature", `${url} has more than ${limit} bytes.`);
    }
    bytes.set(chunk, length);
  }
  return bytes.subarray(0, length);
}

async function signedPart(bytes, publicKey) {
  const key = await crypto.subtle.importKey("raw", fromHex(publicKey), "Ed25519", false, ["verify"]).catch((error) => {
    throw refusal("no-signatures", error.message);
  });
  const [line, body] = [toText(bytes.subarray(0, SIGNATURE_LINE_BYTES)), bytes.subarray(SIGNATURE_LINE_BYTES)];
  if (!SIGNATURE_LINE.test(line)) throw refusal("signature", "The catalog has no signature.");
  if (await crypto.subtle.verify("Ed25519", key, fromHex(line), body)) return body;
  throw refusal("signature", `The catalog was not signed by ${publicKey}, or was changed since.`);
}

/** Resolves to the catalog's worlds. Only the page's own `key`, by being null, lets a catalog go unsigned. */
export async function openCatalog({ key }) {
  if (key === null && !THIS_MACHINE.test(location.hostname)) throw refusal("unsigned", location.hostname);
  if (!isSecureContext) throw refusal("insecure", location.origin);
  const bytes = await read("catalog.txt", MAX_CATALOG_BYTES, "no-cache");
  return JSON.parse(toText(key === null ? bytes : await signedPart(bytes, key))).worlds;
}

/** Resolves to the size of each unit that playing a world needs, by the digests of its file and of itself. */
export async function openInventory(world) {
  const bytes = await read(world.admission.content + world.inventory, world.inventory_size, "default");
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  if (hash.join() !== fromHex(world.inventory).join()) throw new Error("An inventory does not match its hash.");
  return JSON.parse(toText(bytes));
}
