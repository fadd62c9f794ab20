// Turns the poster into the player. The frame keeps its focus, and the host page's Back button gains no step.

document.getElementById("start").onclick = () => location.replace(`index.html${location.search}`);
