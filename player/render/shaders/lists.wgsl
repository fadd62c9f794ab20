// What the culling pass fills in, and the passes after it work on.

// Two draws that draw nothing: their lists are of the lights in view, and of the see-through parts in view.
const LIGHTS_DRAW = 0u;
const UNSORTED_DRAW = 6u;

struct Draw {
  indices: u32,
  @size(16) instances: atomic<u32>,
  list_start: atomic<i32>,
  list_step: i32,
  error: f32,
  finer: u32, // The first draw of the next resident detail level, or 0.
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(5) var<storage> matrices: array<Affine>;
@group(0) @binding(6) var<storage, read_write> placed: array<Placed>;
@group(0) @binding(7) var<storage, read_write> lists: array<u32>;
@group(0) @binding(8) var<storage, read_write> draws: array<Draw>;

fn append(draw: u32, item: u32) {
  let slot = i32(atomicAdd(&draws[draw].instances, 1));
  lists[atomicLoad(&draws[draw].list_start) + slot * draws[draw].list_step] = item;
}

fn listed_count(draw: u32) -> u32 {
  return atomicLoad(&draws[draw].instances);
}

fn listed(draw: u32, index: u32) -> u32 {
  return lists[u32(atomicLoad(&draws[draw].list_start)) + index];
}
