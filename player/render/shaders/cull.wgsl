// Places each part of each instance, chooses its detail, and lists it for every lens that sees it. A part is tested
// where its clip has put it, so nothing is culled while it is visible.

override MOVING = true; // The first frames go without blending and clips, which take half of the time to compile.

const SCENERY_BIT = 0x80000000u;
const GAP = 0xffffffffu; // The instance of an item whose cell has gone.
const CROSS_FADE_S = 0.18;
const SPECK = 0.5; // A part whose radius is less than this share of the error allowed is not drawn at all.

// The bits of a part's kind.
const SKINNED = 1u;
const JOINT = 2u;
const WEIGHTS = 4u;
const SORTED = 8u;

struct Track {
  first: u32,
  frames: u32,
  duration: f32, // Negative if it stays at its last frame.
  start: f32,
}

struct Look {
  tracks: array<Track, 2>, // The one that plays, and the one before.
  row: u32,
  tint: u32,
  cut: u32, // The serial of the message whose pose it jumps to.
  changed: f32, // When the first track took over from the second.
  sway: vec4f,
}

// A translation is relative to an origin of whole metres.
struct Entity {
  poses: array<Affine, 2>, // The latest, and the one before.
  origin: vec3i,
  serial: u32, // Of the message that last moved it.
  look: Look,
}

struct Prop {
  transform: Affine,
  origin: vec3i,
  tint: u32,
}

struct Item {
  instance: u32,
  part: u32,
}

struct Part {
  centre: vec3f,
  node: u32,
  half: vec3f,
  draw: u32, // The first of its coarsest level.
  rest: u32,
  kind: u32,
  links: u32,
  @size(20) stretch: f32, // What its skin scales it by; negative if that mirrors it.
}

@group(0) @binding(1) var<storage> entities: array<Entity>;
@group(0) @binding(2) var<storage> props: array<Prop>;
@group(0) @binding(3) var<storage> items: array<Item>;
@group(0) @binding(4) var<storage> parts: array<Part>;

const IDENTITY = Affine(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0);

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

// Mixes two frames of the clip and, during a cross-fade, two of the clip before; then a joint takes its inverse bind.
// One loop with one read of the matrices, because a software GPU spends most of its start-up compiling reads.
fn pose_node(instance: u32, part: Part) -> Affine {
  if !MOVING {
    return matrices[part.rest];
  }
  let moves = instance < SCENERY_BIT;
  let look = &entities[select(0, instance, moves)].look;
  let faded = smoothstep(0, CROSS_FADE_S, frame.time_whole - (*look).changed + frame.time_fraction);
  let samples = select(1u, select(2u, 4u, faded < 1), moves);
  var mixture: Mixture;
  var bind = IDENTITY;
  var held = false;
  for (var sample = 0u; sample < samples + u32(part.kind == JOINT); sample++) {
    let track = (*look).tracks[(sample >> 1) & 1];
    let loops = fract((frame.time_whole - track.start) / track.duration) + frame.time_fraction / track.duration;
    let once = saturate((track.start - frame.time_whole - frame.time_fraction) / track.duration);
    let position = select(fract(loops), once, track.duration < 0) * f32(track.frames - 1);
    let second = (sample & 1) == 1;
    let index = track.first + part.node * track.frames + min(u32(position) + u32(second && !held), track.frames - 1);
    let m = matrices[select(select(part.rest, index, moves), part.links, sample == samples)];
    held = (bitcast<u32>(m[0].x) & 1) == 1;
    if sample == samples {
      bind = m;
    } else {
      let weight = select(1 - fract(position), fract(position), second) * select(1 - faded, faded, sample < 2);
      mixture = mixed_with(mixture, m, select(1, weight, moves));
    }
  }
  if part.kind == WEIGHTS {
    return mixture.sum;
  }
  return square(bind) * result_of(mixture);
}

fn entity_pose(row: u32) -> Affine {
  let entity = &entities[row];
  if !MOVING {
    return (*entity).poses[0];
  }
  let moving = (*entity).serial == frame.serial && (*entity).look.cut != frame.serial;
  let share = select(1, frame.blend, moving);
  var mixture: Mixture;
  for (var index = 0u; index < select(1u, 2u, moving); index++) {
    mixture = mixed_with(mixture, (*entity).poses[index], select(1 - share, share, index == 0));
  }
  return swayed(result_of(mixture), (*entity).look.sway, frame.time_whole, frame.time_fraction);
}

fn place(instance: u32, part: Part) -> Placed {
  var prop: Prop;
  if instance >= SCENERY_BIT {
    prop = props[instance - SCENERY_BIT];
  } else {
    prop = Prop(entity_pose(instance), entities[instance].origin, entities[instance].look.tint);
  }
  // The large numbers cancel as integers, which no shader compiler may reorder.
  let by = vec3f(prop.origin - frame.eye_whole) - frame.eye_fraction;
  var transform = prop.transform + Affine(0, 0, 0, by.x, 0, 0, 0, by.y, 0, 0, 0, by.z);
  if part.kind == WEIGHTS {
    transform = IDENTITY;
  }
  if (part.kind & SKINNED) == 0 {
    transform = square(pose_node(instance, part)) * transform;
  }
  return Placed(transform, prop.tint, part.links, 0, 0);
}

// Whether some of a box, with these half axes, lies inside all six of a lens's planes.
fn sees(lens: u32, centre: vec3f, axes: mat3x3f) -> bool {
  let w = frame.lenses[lens].clip[3];
  var inside = true;
  for (var side = 0u; side < 6 && inside; side++) {
    let axis = frame.lenses[lens].clip[side >> 1] * select(1.0, -1.0, (side & 1) == 1);
    let reach = select(1, frame.reach[side & 3], lens == 0 && side < 4);
    let plane = select(w * reach + axis, axis, side == 4); // Depth alone starts at zero.
    inside = dot(plane, vec4f(centre, 1)) + dot(abs(axes * plane.xyz), vec3f(1)) >= 0;
  }
  return inside;
}

// The coarsest resident level that strays no more than this, or else the finest.
fn level_within(coarsest: u32, error: f32) -> u32 {
  var draw = coarsest;
  while draws[draw].finer != 0 && draws[draw].error > error {
    draw = draws[draw].finer;
  }
  return draw;
}

@compute @workgroup_size(64)
fn cull(@builtin(global_invocation_id) thread: vec3u) {
  let item = items[min(thread.x, frame.item_count - 1)];
  if thread.x >= frame.item_count || item.instance == GAP {
    return;
  }
  let part = parts[item.part];
  var here = place(item.instance, part);
  let m = here.transform;
  let centre = vec4f(part.centre, 1) * m;
  let axes = mat3x3f(m[0].xyz * part.half, m[1].xyz * part.half, m[2].xyz * part.half);
  let reach = vec3f(1) * mat3x3f(abs(axes[0]), abs(axes[1]), abs(axes[2]));
  let tolerance = length(max(abs(centre) - reach, vec3f(0))) * frame.error_per_metre;
  let size = length(reach);
  let scale = largest(axis_lengths(m)) * abs(part.stretch);
  let mirrored = u32(handedness(m) * part.stretch < 0);
  here.distance = length(centre);
  for (var lens = 0u; lens < select(0, frame.lens_count, (part.kind & (JOINT | WEIGHTS)) == 0); lens++) {
    let hidden = item.instance - frame.lenses[lens].first_hidden < frame.lenses[lens].hidden_count;
    let error = max(tolerance, frame.lenses[lens].texel);
    let speck = size > 0 && size < SPECK * error;
    if !hidden && !speck && sees(lens, centre, axes) {
      let level = level_within(part.draw, error / scale);
      var draw = level + 1 + lens;
      if lens == 0 {
        here.draw = level;
        draw = select(level + mirrored, UNSORTED_DRAW, (part.kind & SORTED) != 0);
      }
      append(draw, thread.x);
    }
  }
  placed[thread.x] = here;
}
