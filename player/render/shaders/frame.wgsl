// What every pass shares. A position is relative to the eye, and a matrix is stored by rows: `vector * matrix`.

const PI = 3.14159265;

alias Affine = mat3x4f;

// Something that the scene is culled and drawn for: the camera, or one of the sun's cascades.
struct Lens {
  clip: mat4x4f,
  hidden_row: u32,
  @size(188) culls_back_faces: u32,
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
  batch_count: u32,
  eye_whole: vec3i,
  blend: f32,
  eye_fraction: vec3f,
  lens_count: u32,
  time_whole: f32,
  time_fraction: f32,
  @align(16) cascades: array<Cascade, 4>,
  @align(256) lenses: array<Lens, 5>,
}

// One part of one instance, where it is in this frame.
struct Placed {
  transform: Affine,
  tint: vec4f,
}

fn from_srgb(color: vec4f) -> vec4f {
  let curved = pow((color.rgb + 0.055) / 1.055, vec3f(2.4));
  return vec4f(select(curved, color.rgb / 12.92, color.rgb <= vec3f(0.04045)), color.a);
}

// Of one triangle that covers the picture.
fn screen_corner(index: u32) -> vec2f {
  return vec2f(vec2u(index & 1, index >> 1)) * 4 - 1;
}
