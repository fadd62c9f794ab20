// Places each part of each instance, and lists it for every lens that sees it. A part is tested where its clip has
// put it, so nothing is culled while it is visible.

const SCENERY_BIT = 0x80000000u;
const CROSS_FADE_S = 0.18;

struct Item {
  instance: u32,
  part: u32,
}

struct Part {
  centre: vec3f,
  node: u32,
  half: vec3f,
  batch: u32,
  rest: u32,
}

struct Draw {
  indices: u32,
  @size(16) instances: atomic<u32>,
  list_start: i32,
  @size(8) list_step: i32,
}

@group(0) @binding(2) var<storage> props: array<Prop>;
@group(0) @binding(3) var<storage> items: array<Item>;
@group(0) @binding(4) var<storage> parts: array<Part>;
@group(0) @binding(5) var<storage> matrices: array<Affine>;
@group(0) @binding(6) var<storage, read_write> placed: array<Placed>;
@group(0) @binding(7) var<storage, read_write> lists: array<u32>;
@group(0) @binding(8) var<storage, read_write> draws: array<Draw>;

fn axis_lengths(m: Affine) -> vec3f {
  return sqrt(m[0].xyz * m[0].xyz + m[1].xyz * m[1].xyz + m[2].xyz * m[2].xyz);
}

// A weighted sum of matrices. It sums their axes' lengths too, so that a thing does not shrink as it turns.
struct Mixture {
  sum: Affine,
  lengths: vec3f,
}

fn mixed_with(mixture: Mixture, m: Affine, weight: f32) -> Mixture {
  return Mixture(mixture.sum + m * weight, mixture.lengths + axis_lengths(m) * weight);
}

fn result_of(mixture: Mixture) -> Affine {
  let m = mixture.sum;
  let stretch = vec4f(mixture.lengths / max(axis_lengths(m), vec3f(1e-20)), 1);
  return Affine(m[0] * stretch, m[1] * stretch, m[2] * stretch);
}

fn square(m: Affine) -> mat4x4f {
  return mat4x4f(m[0], m[1], m[2], vec4f(0, 0, 0, 1));
}

// Mixes two frames of the clip and, during a cross-fade, two of the clip before. One loop with one read of the
// matrices, because a software GPU spends most of its start-up compiling reads.
fn node_in_clip(row: u32, node: u32) -> Affine {
  let look = &entities[row].look;
  let faded = smoothstep(0, CROSS_FADE_S, frame.time_whole - (*look).changed + frame.time_fraction);
  var mixture: Mixture;
  for (var sample = 0u; sample < select(2u, 4u, faded < 1); sample++) {
    let track = (*look).tracks[sample >> 1];
    let loops = fract((frame.time_whole - track.start) / track.duration) + frame.time_fraction / track.duration;
    let position = fract(loops) * f32(track.frames - 1);
    let index = u32(position) + (sample & 1);
    let weight = (1 - abs(position - f32(index))) * select(1 - faded, faded, sample < 2);
    mixture = mixed_with(mixture, matrices[track.first + node * track.frames + min(index, track.frames - 1)], weight);
  }
  return result_of(mixture);
}

fn entity_pose(row: u32) -> Affine {
  let entity = &entities[row];
  let moving = (*entity).serial == frame.serial && (*entity).look.cut != frame.serial;
  let share = select(1, frame.blend, moving);
  var mixture: Mixture;
  for (var index = 0u; index < select(1u, 2u, moving); index++) {
    mixture = mixed_with(mixture, (*entity).poses[index], select(1 - share, share, index == 0));
  }
  return result_of(mixture);
}

fn place(instance: u32, part: Part) -> Placed {
  var transform: Affine;
  var node: Affine;
  var origin: vec3i;
  var tint: u32;
  if instance >= SCENERY_BIT {
    let prop = props[instance - SCENERY_BIT];
    transform = prop.transform;
    node = matrices[part.rest];
    origin = prop.origin;
    tint = prop.tint;
  } else {
    transform = entity_pose(instance);
    node = node_in_clip(instance, part.node);
    origin = entities[instance].origin;
    tint = entities[instance].look.tint;
  }
  // The large numbers cancel as integers, which no shader compiler may reorder.
  let from_eye = translated(transform, vec3f(origin - frame.eye_whole) - frame.eye_fraction);
  return Placed(square(node) * from_eye, from_srgb(unpack4x8unorm(tint)));
}

// Whether some of the part's box lies inside all six of a lens's planes.
fn sees(lens: u32, transform: Affine, part: Part) -> bool {
  let to_part = square(transform);
  let w = frame.lenses[lens].clip[3];
  var inside = true;
  for (var side = 0u; side < 6 && inside; side++) {
    let axis = frame.lenses[lens].clip[side >> 1] * select(1.0, -1.0, (side & 1) == 1);
    let plane = to_part * select(w + axis, axis, side == 4); // Depth alone starts at zero.
    inside = dot(plane, vec4f(part.centre, 1)) + dot(abs(plane.xyz), part.half) >= 0;
  }
  return inside;
}

@compute @workgroup_size(64)
fn cull(@builtin(global_invocation_id) thread: vec3u) {
  if thread.x >= frame.item_count {
    return;
  }
  let item = items[thread.x];
  let part = parts[item.part];
  let here = place(item.instance, part);
  let m = here.transform;
  let mirrored = u32(dot(m[0].xyz, cross(m[1].xyz, m[2].xyz)) < 0);
  placed[thread.x] = here;
  for (var index = 0u; index < frame.lens_count; index++) {
    let lens = &frame.lenses[index];
    if item.instance != (*lens).hidden_row && sees(index, m, part) {
      let draw = &draws[(index * frame.batch_count + part.batch) * 2 + (mirrored & (*lens).culls_back_faces)];
      let slot = i32(atomicAdd(&(*draw).instances, 1));
      lists[(*draw).list_start + slot * (*draw).list_step] = thread.x;
    }
  }
}
