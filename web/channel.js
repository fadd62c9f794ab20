// Moves packets between Python's heap and a port, in one buffer that travels back and forth. A packet starts with its
// length. shared/presentation/port.py is the other half of this file, and channel.py makes every decision.
const [IN_INBOX, NEXT_LENGTH, WAKE] = [0, 1, 2];
const SLACK = 1024; // So that a packet a little longer than the last still fits its buffer.

const lengthOf = (bytes) => bytes[0] | (bytes[1] << 8) | (bytes[2] << 16) | (bytes[3] << 24);

// For an argument of a call, whose proxy Pyodide destroys when the call returns.
function withBytes(proxy, use) {
  const view = proxy.getBuffer("u8");
  use(view.data);
  view.release();
}

const ends = new WeakMap(); // By the port that each was opened with.

export const reroute = (first, next) => ends.get(first).reroute(next);

// `port` is a MessagePort, a Worker, or a worker's own global scope. Messages that are not buffers are left alone.
export function open(port) {
  const queue = []; // Packets that found the inbox taken, or too short.
  let spare = new Uint8Array(0);
  let proxies, views = [], inbox, outbox, signals, wake;

  // A view of the heap becomes empty when the heap grows.
  function takeViews() {
    for (const view of views) view.release();
    views = proxies.map((proxy) => proxy.getBuffer());
    [inbox, outbox, signals] = views.map((view) => view.data);
  }

  function arrive({ data }) {
    if (!(data instanceof ArrayBuffer)) return;
    if (!signals.length) takeViews();
    const bytes = new Uint8Array(data), length = lengthOf(bytes);
    if (signals[IN_INBOX] || queue.length || length > inbox.length) {
      queue.push(bytes);
      signals[NEXT_LENGTH] = lengthOf(queue[0]);
    } else {
      inbox.set(bytes.subarray(0, length));
      signals[IN_INBOX] = 1;
      spare = bytes;
    }
    if (signals[WAKE]) {
      signals[WAKE] = 0;
      wake();
    }
  }

  // A port may copy all of a buffer, so one that is far too long is not used again.
  const bufferFor = (length) =>
    spare.length >= length && spare.length <= 2 * length + 4 * SLACK ? spare : new Uint8Array(length + SLACK);

  function listen() {
    port.addEventListener("message", arrive);
    port.start?.();
  }

  function hangUp() {
    port.removeEventListener("message", arrive);
    if (port instanceof MessagePort) port.close();
    if (!signals.length) takeViews();
    signals[IN_INBOX] = signals[NEXT_LENGTH] = queue.length = 0;
  }

  const end = {
    attach(...borrowed) {
      proxies = borrowed.map((proxy) => proxy.copy());
      wake = proxies.pop();
      takeViews();
      listen();
    },
    reroute(next) {
      hangUp();
      port = next;
      listen();
    },
    post() {
      if (!signals.length) takeViews();
      const length = lengthOf(outbox), bytes = bufferFor(length);
      bytes.set(outbox.subarray(0, length));
      port.postMessage(bytes.buffer, [bytes.buffer]);
    },
    send(header, body) {
      const bytes = bufferFor(header.length + body.length);
      withBytes(header, (part) => bytes.set(part));
      withBytes(body, (part) => bytes.set(part, header.length));
      port.postMessage(bytes.buffer, [bytes.buffer]);
    },
    read(target) {
      spare = queue.shift();
      withBytes(target, (bytes) => bytes.set(spare.subarray(0, bytes.length)));
      if (!signals.length) takeViews();
      signals[NEXT_LENGTH] = queue.length && lengthOf(queue[0]);
    },
    close() {
      hangUp();
      for (const view of views) view.release();
      for (const proxy of [...proxies, wake]) proxy.destroy();
    },
  };
  ends.set(port, end);
  return end;
}
