// Turns the poster into the player. The frame keeps its focus, and the host page's Back button gains no step.
// This is no module, so that it runs in a sandboxed frame too.

const script = document.currentScript.src;

document.getElementById("start").onclick = async () => {
  const player = new URL(`index.html${location.search}${location.hash}`, location.href);
  try {
    if (origin === "null") await fetch(script); // Such a frame can load the player only from a host that allows CORS.
    location.replace(player);
  } catch {
    document.getElementById("address").textContent = player;
    document.getElementById("start").hidden = true;
    document.getElementById("elsewhere").hidden = false;
  }
};
