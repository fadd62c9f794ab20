// Loaded before the page's own code; knows no engine. It takes over requestAnimationFrame, so each
// engine runs its normal loop, and waits for the GPU between frames, outside the timed span.
(() => {
  const raf = requestAnimationFrame.bind(window), pending = new Map();
  let id = 0, device, drawn = { draws: 0, triangles: 0 };
  window.requestAnimationFrame = (callback) => (pending.set(++id, callback), id);
  window.cancelAnimationFrame = (key) => pending.delete(key);

  function spy(type, name, after) {
    const original = type.prototype[name];
    type.prototype[name] = function (...args) {
      const result = original.apply(this, args);
      after(this, args, result);
      return result;
    };
    return () => (type.prototype[name] = original);
  }
  spy(GPUCanvasContext, 'configure', (_, [config]) => (device = config.device));

  // Counts draws in passes and in bundles, and the triangles of direct ones. Passes are spied on only in untimed frames.
  const add = (to, draws, triangles) => { to.draws += draws; to.triangles += triangles; };
  const spyDraws = (type, target) => [
    ...['draw', 'drawIndexed'].map((name) =>
      spy(type, name, (encoder, [count, instances = 1]) => add(target(encoder), 1, count / 3 * instances))),
    ...['drawIndirect', 'drawIndexedIndirect'].map((name) => spy(type, name, (encoder) => add(target(encoder), 1, 0))),
  ];
  const tally = (x) => (x.tally ??= { draws: 0, triangles: 0 });
  spyDraws(GPURenderBundleEncoder, tally);
  spy(GPURenderBundleEncoder, 'finish', (encoder, _, bundle) => (bundle.tally = tally(encoder)));

  // A page whose worker moves the objects names a port to it, and that is told when to.
  let cue, framesPerCue, cued = 0;
  window.cueEvery = (frames, port) => { framesPerCue = frames; cue = () => port.postMessage(0); };

  async function frame(time, counted) {
    const undo = !counted ? [] : [...spyDraws(GPURenderPassEncoder, () => drawn),
      spy(GPURenderPassEncoder, 'executeBundles', (_, [bundles]) => {
        for (const b of bundles) add(drawn, b.tally.draws, b.tally.triangles);
      })];
    window.sceneTime = time;
    drawn = { draws: 0, triangles: 0 };
    const ms = await new Promise((resolve) => raf((stamp) => {
      const callbacks = [...pending.values()];
      pending.clear();
      const start = performance.now();
      for (const callback of callbacks) callback(stamp);
      setTimeout(resolve, 0, performance.now() - start); // a new task, so what follows is not charged to the frame
    }));
    undo.forEach((f) => f());
    const submitted = performance.now();
    if (cue && ++cued % framesPerCue === 0) cue();
    await device?.queue.onSubmittedWorkDone();
    return { ms, submitted, done: performance.now(), ...drawn };
  }

  let tick = 0;
  async function run(frames, seconds) {
    const times = [], end = performance.now() + seconds * 1000;
    while (times.length < frames && performance.now() < end) times.push((await frame(tick++ / 60)).ms);
    return times;
  }

  // The first frame that is complete: it draws as many triangles as the frames after it.
  window.firstFrame = (async () => {
    const frames = [];
    while (frames.length < 6) {
      if (!frames.length && performance.now() > 60000) throw new Error('nothing drawn in 60 s');
      const f = await frame(0, true);
      if (window.sceneReady && f.draws) frames.push(f);
    }
    return frames.find((f) => f.triangles >= frames.at(-1).triangles);
  })();

  // Quick frames can leave a worker one message behind.
  async function fallInStep() {
    const usual = framesPerCue;
    for (let index = 0; index < 24; index++) {
      framesPerCue = index < 3 ? Infinity : usual;
      await frame(tick++ / 60);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  // A software GPU is too slow to give the JIT enough frames, so most warm-up frames are not submitted.
  window.warmUp = async (seconds) => {
    await window.firstFrame;
    const { submit } = GPUQueue.prototype;
    GPUQueue.prototype.submit = () => {};
    const dry = await run(240, seconds);
    if (cue) await fallInStep();
    GPUQueue.prototype.submit = submit;
    return dry.length + (await run(3, seconds)).length;
  };
  window.timeFrames = (seconds) => run(200, seconds);
  window.countedFrame = () => frame(2, true); // the same instant for every screenshot
})();
