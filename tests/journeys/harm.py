"""Faults that the recovery journeys and the soak cause. Each returns once the player has noticed."""

from .playing import command, until

CUT_SOCKET = """() => {
  const data = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data");
  Object.defineProperty(MessageEvent.prototype, "data", { get() {
    if (this.target instanceof WebSocket) {
      this.target.close();
      Object.defineProperty(MessageEvent.prototype, "data", data);
    }
    return data.get.call(this);
  } });
}"""
HARM = "async ([name, args]) => [await wayfare.command(name, args), document.documentElement.dataset.state]"


def cut_socket(page):
    before = command(page, "report")["net"]["reconnections"]
    next(worker for worker in page.workers if worker.evaluate("name") == "simulation").evaluate(CUT_SOCKET)
    until(page, lambda report: report["net"]["reconnections"] > before)


def harm(page, name, **arguments):
    """Returns the page's state at that moment. By the time of a second question, it may be playing again."""
    answer, state = page.evaluate(HARM, [f"debug.{name}", arguments])
    assert answer == {}
    return state
