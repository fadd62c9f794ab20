// Hands the runtime to the service worker. It is loaded only after first play, which so never waits for storage.

/** `files` maps each URL of the runtime to its digest, and `bodies` those that came from the network to their bytes. */
export async function keep(files, bodies) {
  try {
    if (document.documentElement.dataset.reason === "offline") return;
    const registration = await navigator.serviceWorker.register("service-worker.js");
    const worker = registration.installing ?? registration.waiting ?? registration.active;
    worker.postMessage({ files, bodies });
  } finally {
    for (const url of Object.keys(bodies)) delete bodies[url];
  }
}
