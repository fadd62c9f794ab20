// Moves packets, each of which starts with its length, between Python's heap and a port. shared/presentation/port.py is
// the other half of this file, and channel.py makes every decision.
//
// A message is an array of buffers: a packet, and then the other end's buffers, which it gets back to use again. A new
// buffer's allocation and page faults cost more than copying a packet into it does.
const [IN_INBOX, NEXT_LENGTH, WAKE] = [0, 1, 2];
const SLACK = 1024; // So that a packet a little longer than the last still fits its buffer.
const MAX_SPARES = 8; // As many packets as channel.py sends for one receipt.

const lengthOf = (bytes) => bytes[0] | (bytes[1] << 8) | (bytes[2] << 16) | (bytes[3] << 24);

// For an argument of a call, whose proxy Pyodide destroys when the call returns.
function withBytes(proxy, use) {
  const view = proxy.getBuffer("u8");
  use(view.data);
  view.release();
}

const ends = new WeakMap(); // By the port that each was opened with.

export const reroute = (first, next) => ends.get(first).reroute(next);

// `port` is a MessagePort, a Worker, or a worker's own global scope. Other messages on it are left alone.
// `builtin` is that of direct.js.
export function open(port, builtin) {
  const queue = []; // Packets that found the inbox taken, or too short.
  const spares = []; // This end's buffers, which have come back.
  const owed = []; // The other end's, which go back with the next packet.
  let proxies, views = [], inbox, outbox, signals, wake;

  // A view of the heap becomes empty when the heap grows.
  function takeViews() {
    for (const view of views) view.release();
    views = proxies.map((proxy) => proxy.getBuffer());
    [inbox, outbox, signals] = views.map((view) => view.data);
  }

  function arrive({ data: buffers }) {
    const data = buffers?.[0];
    if (!(data instanceof ArrayBuffer)) return;
    for (let index = 1; index < buffers.length && spares.length < MAX_SPARES; index++) spares.push(buffers[index]);
    if (!signals.length) takeViews();
    const bytes = new Uint8Array(data), length = lengthOf(bytes);
    if (signals[IN_INBOX] || queue.length || length > inbox.length) {
      queue.push(bytes);
      signals[NEXT_LENGTH] = lengthOf(queue[0]);
    } else {
      inbox.set(bytes.subarray(0, length));
      signals[IN_INBOX] = 1;
      if (owed.length < MAX_SPARES) owed.push(data);
    }
    if (signals[WAKE]) {
      signals[WAKE] = 0;
      wake();
    }
  }

  // A port may copy all of a buffer, so one that is far too long is not used again.
  function bufferFor(length) {
    const spare = spares.pop();
    const fits = spare?.byteLength >= length && spare.byteLength <= 2 * length + 4 * SLACK;
    return new Uint8Array(fits ? spare : length + SLACK);
  }

  function transfer(bytes) {
    const buffers = owed.length ? [bytes.buffer, ...owed.splice(0)] : [bytes.buffer];
    port.postMessage(buffers, buffers);
  }

  function post() {
    if (!signals.length) takeViews();
    const length = lengthOf(outbox), bytes = bufferFor(length);
    bytes.set(outbox.subarray(0, length));
    transfer(bytes);
  }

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
    poster: () => builtin(post),
    send(header, body) {
      const bytes = bufferFor(header.length + body.length);
      withBytes(header, (part) => bytes.set(part));
      withBytes(body, (part) => bytes.set(part, header.length));
      transfer(bytes);
    },
    read(target) {
      const packet = queue.shift();
      withBytes(target, (bytes) => bytes.set(packet.subarray(0, bytes.length)));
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
