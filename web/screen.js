// What covers the canvas: the loading screen and the failure pages. Their texts are in index.html.

const ENGINE_SHARE = 0.8; // Of the loading bar; the world has the rest.

const root = document.documentElement;
const byId = (id) => document.getElementById(id);
const stage = byId("stage");
let announceFailure, announcePlay;

/** Resolves once a failure page is shown. The first failure is final. */
export const failed = new Promise((resolve) => (announceFailure = resolve));

/** Resolves once start-up is over, one way or the other. */
export const settled = Promise.race([failed, new Promise((resolve) => (announcePlay = resolve))]);

export function setState(state) {
  if (state === "playing") announcePlay();
  if (root.dataset.state !== "failed") root.dataset.state = state;
}

function showProgress(fraction, label) {
  byId("progress").value = fraction;
  if (stage.textContent !== label) stage.textContent = label;
}

export function showEngineProgress(fraction) {
  showProgress(ENGINE_SHARE * fraction, stage.dataset[fraction < 1 ? "downloading" : "starting"]);
}

export function showWorldProgress(fraction, label) {
  showProgress(ENGINE_SHARE + (1 - ENGINE_SHARE) * fraction, label);
}

/** Shows the page for `reason`, or the crash page if there is none. `detail` is text, or anything thrown. */
export function fail(reason, detail = "") {
  if (root.dataset.state === "failed") return;
  const pages = [...document.querySelectorAll("[data-page]")];
  const page = pages.find(({ dataset }) => dataset.page === reason) ?? byId("crash");
  // Only some browsers begin a stack with its message.
  const cause = detail?.stack?.includes(detail.message) ? detail.stack : `${detail}\n${detail?.stack ?? ""}`;
  // The link is left out, because it may hold an invitation or a private room's code.
  const facts = { reason, state: root.dataset.state, world: document.title, browser: navigator.userAgent };
  const lines = Object.entries({ ...facts, time: new Date().toISOString() }).map((fact) => fact.join(": "));
  const report = `${cause.trim()}\n\n${lines.join("\n")}`.trim();

  byId("report").textContent = report;
  byId("save-report").href = URL.createObjectURL(new Blob([report], { type: "text/plain" }));
  byId("copy-report").onclick = async ({ target }) => {
    getSelection().selectAllChildren(byId("report"));
    await navigator.clipboard.writeText(report);
    target.textContent = target.dataset.done;
  };
  for (const button of page.querySelectorAll("button")) button.onclick = () => location.reload();
  for (const link of page.querySelectorAll("a")) {
    link.href = location.href.split("#")[0];
    link.search = new URLSearchParams([...new URLSearchParams(location.search)].filter(([name]) => name !== "room"));
  }
  byId("details").hidden = !detail;
  byId("details").open = page.id === "crash";
  page.hidden = false;
  Object.assign(root.dataset, { reason: page.dataset.page, state: "failed" });
  document.exitPointerLock?.();
  if (top === self || document.hasFocus()) page.focus(); // A frame must not take the keys from the page around it.
  announceFailure();
}

// Extensions run their own scripts in the page. Their errors must not end a game, but ours may come with no stack.
function crashUnlessForeign(error, filename = "") {
  const where = `${filename} ${error?.stack}`;
  const ours = error?.name === "PythonError" || where.includes("static/");
  if (ours || (root.dataset.state !== "playing" && !where.includes("-extension:"))) fail("crash", error);
}

addEventListener("error", (event) => crashUnlessForeign(event.error ?? event.message, event.filename));
addEventListener("unhandledrejection", (event) => crashUnlessForeign(event.reason));
