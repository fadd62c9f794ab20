// Moves the bytes of a download. The store in worker/content decides what, when and how often.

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
