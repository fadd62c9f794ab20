// Entities and props as they lie in GPU memory. A translation is relative to an origin of whole metres.

struct Track {
  first: u32,
  frames: u32,
  duration: f32,
  start: f32,
}

struct Look {
  tracks: array<Track, 2>, // The one that plays, and the one before.
  row: u32,
  tint: u32,
  cut: u32, // The serial of the message whose pose it jumps to.
  changed: f32, // When the first track took over from the second.
}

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

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage, read_write> entities: array<Entity>;

fn translated(m: Affine, by: vec3f) -> Affine {
  return Affine(m[0] + vec4f(0, 0, 0, by.x), m[1] + vec4f(0, 0, 0, by.y), m[2] + vec4f(0, 0, 0, by.z));
}
