// A worker's whole script: it waits for the page's downloads, and then runs an entry module.

const fail = (reason, detail) => postMessage({ reason, detail });

// An uncaught error reaches the page by itself, and a rejection does not.
addEventListener("unhandledrejection", ({ reason }) => fail("crash", `In the worker: ${reason?.stack ?? reason}`));

addEventListener(
  "message",
  async ({ data: { parts, entry, ...host } }) => {
    const [{ startInterpreter }, transport, cache] = await Promise.all(
      ["interpreter.js", "transport.js", "cache.js"].map((name) => import(parts[name])),
    );
    const pyodide = await startInterpreter(parts);
    await pyodide.pyimport("wayfare.web.launch").launch(entry, { ...host, fail, transport, cache });
  },
  { once: true },
);
