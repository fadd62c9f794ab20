// Moves bytes to the GPU and replays calls that Python prepared, so that a frame crosses the boundary once.

function withBytes(data, use) {
  const view = data.getBuffer("u8"); // Of the wasm heap itself, so it must not outlive this call.
  try {
    use(view.data);
  } finally {
    view.release();
  }
}

// A call is [method, arguments], and then perhaps the calls to make on what it returns.
function replay(target, calls) {
  for (const call of calls) {
    const result = target[call[0]].apply(target, call[1]);
    if (call[2]) replay(result, call[2]);
  }
}

export function replayRuns(target, runs) {
  for (const calls of runs) replay(target, calls);
}

const opened = new WeakMap(); // By adapter, which makes one device only.

/** The promise that `open` gave for this adapter, if any. */
export const openedBy = (adapter) => opened.get(adapter);

/** Follows the script of player/render/head_start.py. Resolves to the device and the promises of its first pipelines. */
export function open(adapter, script) {
  const opening = follow(adapter, JSON.parse(script));
  opening.catch(() => {}); // Whatever fails here, Python hears of it when it asks.
  opened.set(adapter, opening);
  return opening;
}

async function follow(adapter, { features, limits, calls, pipelines, drawn, rehearsal }) {
  const device = await adapter.requestDevice({
    requiredFeatures: features.filter((name) => adapter.features.has(name)),
    requiredLimits: Object.fromEntries(limits.map((name) => [name, adapter.limits[name]])),
  });
  const handles = [device, device.queue, navigator.gpu.getPreferredCanvasFormat()];
  const filled = (value) => JSON.parse(JSON.stringify(value), (_, each) => handles[each.$] ?? each);
  const make = ([target, method, args]) => handles.push(handles[target][method](...filled(args)));
  calls.slice(0, rehearsal).forEach(make);
  const pending = filled(pipelines);
  void Promise.allSettled(Object.values(pending)); // Nor are these failures unhandled.
  const ready = Promise.all(drawn.map(async ({ $ }) => (handles[$] = await handles[$])));
  ready.then(() => calls.slice(rehearsal).forEach(make), () => {});
  return { device, pipeline: (key) => pending[key] };
}

export function bind(device, context) {
  const { queue } = device;
  let pinned, isEnding;
  let finishedFrame = 0;

  function unpin() {
    pinned?.view.release();
    pinned?.data.destroy();
    pinned = undefined;
  }

  function submit(calls, pinnedBytes) {
    if (pinnedBytes) {
      if (!pinned.view.data.length) { // The heap has grown, which empties every view of it.
        pinned.view.release();
        pinned.view = pinned.data.getBuffer("u8");
      }
      queue.writeBuffer(pinned.buffer, 0, pinned.view.data, 0, pinnedBytes);
    }
    const encoder = device.createCommandEncoder();
    replay(encoder, calls);
    queue.submit([encoder.finish()]);
  }

  return {
    submit,
    unpin,
    pin(buffer, data) {
      unpin();
      pinned = { buffer, data: data.copy(), view: data.getBuffer("u8") };
    },
    presenter: (plan) => (pinnedBytes, watchedFrame) => {
      if (isEnding) return finishedFrame;
      plan.attachment[plan.slot] = context.getCurrentTexture().createView();
      submit(plan.calls, pinnedBytes);
      if (watchedFrame) {
        const note = () => (finishedFrame = Math.max(finishedFrame, watchedFrame));
        queue.onSubmittedWorkDone().then(note, note);
      }
      return finishedFrame;
    },
    finishedFrame() {
      queue.submit([]); // Firefox looks for finished work at each submission, and otherwise only ten times a second.
      return finishedFrame;
    },
    destroy() {
      // Firefox gives a page no more animation frames if its device ends while a frame is on its way to the screen.
      isEnding = true;
      const end = () => device.destroy();
      queue.onSubmittedWorkDone().then(end, end);
    },
    writeBuffer: (buffer, offset, data) => withBytes(data, (bytes) => queue.writeBuffer(buffer, offset, bytes)),
    writeTexture: (data, [target, layout, size]) =>
      withBytes(data, (bytes) => queue.writeTexture(target, bytes, layout, size)),
  };
}
