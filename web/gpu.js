// Moves bytes to the GPU and replays calls that Python prepared, so that a frame crosses the boundary a few times only.

function withBytes(data, use) {
  const view = data.getBuffer("u8"); // Of the wasm heap itself, so it must not outlive this call.
  try {
    use(view.data);
  } finally {
    view.release();
  }
}

// A call is [method, arguments], and then perhaps the calls to make on what it returns.
export function replay(target, calls) {
  for (const [method, args, nested] of calls) {
    const result = target[method](...args);
    if (nested) replay(result, nested);
  }
}

export function bind(device, context) {
  const { queue } = device;
  let finishedFrames = 0;
  const countFrame = () => finishedFrames++;

  function submit(calls) {
    const encoder = device.createCommandEncoder();
    replay(encoder, calls);
    queue.submit([encoder.finish()]);
  }

  return {
    submit,
    finishedFrames: () => finishedFrames,
    writeBuffer: (buffer, offset, data) => withBytes(data, (bytes) => queue.writeBuffer(buffer, offset, bytes)),
    writeTexture: (data, [target, layout, size]) =>
      withBytes(data, (bytes) => queue.writeTexture(target, bytes, layout, size)),
    present({ calls, attachment, slot }) {
      attachment[slot] = context.getCurrentTexture().createView();
      submit(calls);
      queue.onSubmittedWorkDone().then(countFrame, countFrame);
      return finishedFrames;
    },
  };
}
