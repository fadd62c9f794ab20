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

// Restores each axis's length after mixing, so that a thing does not shrink as it turns.
fn blend(a: Affine, b: Affine, share: f32) -> Affine {
  let m = b + (a - b) * (1 - share);
  let stretch = vec4f(mix(axis_lengths(a), axis_lengths(b), share) / max(axis_lengths(m), vec3f(1e-20)), 1);
  return Affine(m[0] * stretch, m[1] * stretch, m[2] * stretch);
}

fn compose(outer: Affine, inner: Affine) -> Affine {
  return mat4x4f(inner[0], inner[1], inner[2], vec4f(0, 0, 0, 1)) * outer;
}

fn play(track: Track, node: u32) -> Affine {
  let loops = fract((frame.time_whole - track.start) / track.duration) + frame.time_fraction / track.duration;
  let position = fract(loops) * f32(track.frames - 1);
  let first = track.first + node * track.frames;
  let index = u32(position);
  return blend(matrices[first + index], matrices[first + min(index + 1, track.frames - 1)], fract(position));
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
    let entity = entities[instance];
    let look = entity.look;
    transform = entity.transform;
    if entity.serial == frame.serial && look.cut != frame.serial {
      transform = blend(entity.previous, transform, frame.blend);
    }
    node = play(look.track, part.node);
    let faded = (frame.time_whole - look.changed + frame.time_fraction) / CROSS_FADE_S;
    if faded < 1 {
      node = blend(play(look.old_track, part.node), node, smoothstep(0, 1, faded));
    }
    origin = entity.origin;
    tint = look.tint;
  }
  // The large numbers cancel as integers, which no shader compiler may reorder.
  let from_eye = translated(transform, vec3f(origin - frame.eye_whole) - frame.eye_fraction);
  return Placed(compose(from_eye, node), from_srgb(unpack4x8unorm(tint)));
}

// Whether some of the part's box lies on the inner side of a plane, given in the part's own space.
fn reaches(plane: vec4f, part: Part) -> bool {
  return dot(plane, vec4f(part.centre, 1)) + dot(abs(plane.xyz), part.half) >= 0;
}

fn sees(clip: mat4x4f, transform: Affine, part: Part) -> bool {
  let m = mat4x4f(transform[0], transform[1], transform[2], vec4f(0, 0, 0, 1)) * clip;
  let across = reaches(m[3] + m[0], part) & reaches(m[3] - m[0], part);
  let upward = reaches(m[3] + m[1], part) & reaches(m[3] - m[1], part);
  return across & upward & reaches(m[2], part) & reaches(m[3] - m[2], part);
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
    let lens = frame.lenses[index];
    if item.instance != lens.hidden_row && sees(lens.clip, m, part) {
      let draw = &draws[(index * frame.batch_count + part.batch) * 2 + (mirrored & lens.culls_back_faces)];
      let slot = i32(atomicAdd(&(*draw).instances, 1));
      lists[(*draw).list_start + slot * (*draw).list_step] = thread.x;
    }
  }
}
