// Moves packets between Python's heap and a port, in one buffer that travels back and forth.
// A buffer holds a packet's length, then the packet. shared/presentation/channel.py makes every decision.
const PREFIX = 4;

// Takes the view anew, because the old one empties when the heap grows. Pyodide destroys `proxy` after the call.
function withBytes(proxy, use) {
  const view = proxy.getBuffer("u8");
  try {
    use(view.data);
  } finally {
    view.release();
  }
}

// `port` is a MessagePort, a Worker, or a worker's own global scope. Messages that are not buffers are left alone.
export function open(port) {
  const inbox = [];
  let spare = new ArrayBuffer(0), listener, armed = false;

  function arrive({ data }) {
    if (!(data instanceof ArrayBuffer)) return;
    inbox.push(data);
    if (armed) {
      armed = false;
      listener();
    }
  }
  port.addEventListener("message", arrive);
  port.start?.();

  const lengthIn = (buffer) => new DataView(buffer).getUint32(0, true);
  return {
    waiting: () => (inbox.length ? lengthIn(inbox[0]) : 0),
    read(target) {
      spare = inbox.shift();
      withBytes(target, (bytes) => bytes.set(new Uint8Array(spare, PREFIX, lengthIn(spare))));
    },
    send(...parts) {
      const size = parts.reduce((sum, part) => sum + part.length, PREFIX);
      const oversized = parts.length > 1 && spare.byteLength > Math.max(4 * size, 16384);
      const buffer = spare.byteLength < size || oversized ? new ArrayBuffer(size + 1024) : spare;
      new DataView(buffer).setUint32(0, size - PREFIX, true);
      let offset = PREFIX;
      for (const part of parts) {
        withBytes(part, (bytes) => {
          new Uint8Array(buffer).set(bytes, offset);
          offset += bytes.length;
        });
      }
      port.postMessage(buffer, [buffer]);
    },
    listen(callback) {
      listener?.destroy();
      listener = callback.copy();
    },
    arm() {
      armed = true;
    },
    close() {
      port.removeEventListener("message", arrive);
      listener?.destroy();
      listener = undefined;
      inbox.length = 0;
    },
  };
}
