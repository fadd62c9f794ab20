// What every pass shares. A position is relative to the eye, and a matrix is stored by rows: `vector * matrix`.

const PI = 3.14159265;
const BOB_S = 2.4;

alias Affine = mat3x4f;

// Something that the scene is culled and drawn for: the camera, or one of the sun's cascades.
struct Lens {
  clip: mat4x4f,
  first_hidden: u32, // A run of instances that it does not see.
  hidden_count: u32,
  @size(184) texel: f32, // In metres, for a cascade: no finer detail than this shows in it.
}

struct Cascade {
  offset: vec2f,
  scale: f32,
  texel: f32,
}

struct Frame {
  origin: vec3i, // Of the latest message's poses.
  serial: u32, // Of the latest message.
  pose_count: u32,
  look_count: u32,
  item_count: u32,
  error_per_metre: f32, // How far a mesh may stray from full detail, by its distance.
  eye_whole: vec3i,
  blend: f32,
  eye_fraction: vec3f,
  lens_count: u32,
  time_whole: f32,
  time_fraction: f32,
  eye_depth: f32, // In the cascades.
  @align(16) cascades: array<Cascade, 4>,
  exit: vec4f, // Through a window: the way that its exit faces, and how far the eye is behind that. Otherwise zero.
  reach: vec4f, // How far left, right, down and up the camera sees, as shares of half its picture.
  stage: u32,
  window: u32, // A doorway.
  opening: f32, // Of that, from 0 for a veil to 1.
  @align(256) lenses: array<Lens, 5>,
}

// One part of one instance, where it is in this frame.
struct Placed {
  transform: Affine,
  tint: u32,
  links: u32, // As its part's.
  draw: u32, // The first of the detail level that the camera sees.
  distance: f32,
}

// Of one triangle that covers the picture.
fn screen_corner(index: u32) -> vec2f {
  return vec2f(vec2u(index & 1, index >> 1)) * 4 - 1;
}

@vertex
fn screen_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
  return vec4f(screen_corner(index), 0, 1);
}

// From 0 to 1, for two triangles.
fn quad_corner(index: u32) -> vec2f {
  return vec2f((vec2u(0x32, 0x2c) >> vec2u(index % 6)) & vec2u(1));
}

fn axis_lengths(m: Affine) -> vec3f {
  return sqrt(m[0].xyz * m[0].xyz + m[1].xyz * m[1].xyz + m[2].xyz * m[2].xyz);
}

// Spins and bobs an entity's pose, by the `sways` of its look. The time is in two parts so that motion stays even.
fn swayed(m: Affine, sway: vec4f, time_whole: f32, time_fraction: f32) -> Affine {
  if sway.x == 0 && sway.z == 0 {
    return m;
  }
  let rates = vec2f(sway.x, 1 / BOB_S);
  // From -pi to pi, where a GPU's sines are exact enough.
  let angles = (fract(fract(rates * time_whole) + rates * time_fraction + sway.yw + 0.5) - 0.5) * 2 * PI;
  let sines = sin(angles);
  let cosine = cos(angles.x);
  return Affine(
    vec4f(cosine * m[0].xyz + sines.x * m[2].xyz, m[0].w),
    m[1] + vec4f(0, 0, 0, sway.z * (1 + sines.y) / 2),
    vec4f(cosine * m[2].xyz - sines.x * m[0].xyz, m[2].w),
  );
}

fn largest(of_three: vec3f) -> f32 {
  return max(of_three.x, max(of_three.y, of_three.z));
}

fn handedness(m: Affine) -> f32 {
  return select(1.0, -1.0, dot(m[0].xyz, cross(m[1].xyz, m[2].xyz)) < 0);
}

// How much a perspective magnifies, across and up.
fn zoom_of(clip: mat4x4f) -> vec2f {
  return vec2f(length(clip[0].xyz), length(clip[1].xyz));
}
