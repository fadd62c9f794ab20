// A worker's whole script: it waits for the page's downloads, and then runs an entry module.

const fail = (reason, detail) => postMessage({ reason, detail });

// An uncaught error reaches the page by itself; a rejection has to be made one.
addEventListener("unhandledrejection", (event) => reportError(event.reason));

addEventListener(
  "message",
  async ({ data: { parts, entry, ...host } }) => {
    const { startInterpreter } = await import(parts["interpreter.js"]);
    const pyodide = await startInterpreter(parts);
    await pyodide.pyimport("wayfare.web.launch").launch(entry, { ...host, fail });
  },
  { once: true },
);
