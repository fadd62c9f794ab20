// What faces the camera: labels, which are copied to the screen pixel for pixel, and sparks, which keep no state.

const LABEL_GAP = 0.12; // Metres above its anchor.
const LABEL_LEAD = 0.4; // Metres toward the eye, so that neither its own entity nor a wall beside it cuts it.
const FADE_FROM = 0.7; // Of a label's reach.
const SPARK_DRAG = 2.2; // A share of its speed, over a burst's life.
const NOWHERE = vec4f(0, 0, -1, 1);

// As in cull.wgsl.
struct Entity {
  poses: array<Affine, 2>,
  origin: vec3i,
  serial: u32,
  tracks: array<vec4u, 2>,
  row: u32,
  tint: u32,
  cut: u32,
  sway: vec4f,
}

struct Label {
  anchor: vec3f,
  reach: f32,
  row: u32,
  first: u32, // Of its pixels.
  size: vec2u,
}

struct Burst {
  whole: vec3i,
  stage: u32,
  fraction: vec3f,
  color: u32,
  start_whole: f32,
  start_fraction: f32,
  count: u32,
  seed: u32,
  speed: f32,
  size: f32,
  seconds: f32,
  gravity: f32,
}

@group(1) @binding(0) var<storage> entities: array<Entity>;
@group(1) @binding(1) var<storage> labels: array<Label>;
@group(1) @binding(2) var<storage> bursts: array<Burst>;
@group(1) @binding(3) var<storage> pixels: array<u32>;
@group(1) @binding(4) var<uniform> picture: vec2f; // Its size in pixels.

// A colour that looks as it was given, whatever the exposure.
fn as_given(srgb: vec3f, glow: f32) -> vec3f {
  if BLOOM {
    return squeezed(from_srgb(vec4f(srgb, 1)).rgb * glow + 0.02);
  }
  return srgb;
}

struct LabelPoint {
  @builtin(position) clip: vec4f,
  @location(0) at: vec2f,
  @location(1) @interpolate(flat) run: vec2u, // Its first pixel, and its width.
  @location(2) @interpolate(flat) opacity: f32,
}

@vertex
fn label_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) number: u32) -> LabelPoint {
  let label = labels[number];
  let entity = &entities[label.row];
  let share = select(1, frame.blend, (*entity).serial == frame.serial && (*entity).cut != frame.serial);
  let anchor = vec4f(label.anchor, 1);
  let offset = vec3f((*entity).origin - frame.eye_whole) - frame.eye_fraction + vec3f(0, LABEL_GAP, 0);
  let pose = (*entity).poses[1] * (1 - share) + (*entity).poses[0] * share;
  let position = anchor * swayed(pose, (*entity).sway, frame.time_whole, frame.time_fraction) + offset;
  let clip = vec4f(position, 1) * lens.clip;
  let size = vec2f(label.size);
  let corner = quad_corner(index) * size;
  let base = round((clip.xy / clip.w + 1) / 2 * picture - vec2f(size.x / 2, 0));
  let depth = min(clip.z / max(clip.w - LABEL_LEAD, clip.w / 2), 1);
  let opacity = (1 - smoothstep(FADE_FROM, 1, length(position) / label.reach)) * clearness(position);
  let shown = clip.w > clip.z && opacity > 0.01 && label.row - lens.first_hidden >= lens.hidden_count;
  let spot = select(NOWHERE, vec4f((base + corner) / picture * 2 - 1, depth, 1), shown);
  return LabelPoint(spot, vec2f(corner.x, size.y - corner.y), vec2u(label.first, label.size.x), opacity);
}

@fragment
fn label_fragment(point: LabelPoint) -> @location(0) vec4f {
  let color = unpack4x8unorm(pixels[point.run.x + u32(point.at.y) * point.run.y + u32(point.at.x)]);
  if color.a == 0 {
    discard;
  }
  let cover = select(color.a, color.a * (2 - color.a), BLOOM); // There it is mixed as light, which lets more through.
  return vec4f(as_given(color.rgb, 1), 1) * (cover * point.opacity);
}

// Four numbers from 0 to 1.
fn random4(seed: u32, spark: u32) -> vec4f {
  var bits = (seed * 747796405u + spark * 2891336453u) + vec4u(0, 1, 2, 3) * 0x9e3779b9u;
  bits = (bits ^ (bits >> vec4u(16))) * 0x7feb352du;
  bits = (bits ^ (bits >> vec4u(15))) * 0x846ca68bu;
  return vec4f(bits >> vec4u(16)) / 65536;
}

struct SparkPoint {
  @builtin(position) clip: vec4f,
  @location(0) at: vec2f, // From -1 to 1.
  @location(1) @interpolate(flat) color: vec4f,
  @location(2) @interpolate(flat) heat: f32,
}

@vertex
fn spark_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) number: u32) -> SparkPoint {
  let burst = bursts[number];
  let spark = index / 6;
  let random = random4(burst.seed, spark);
  let age = (frame.time_whole - burst.start_whole) + (frame.time_fraction - burst.start_fraction);
  let life = age / (burst.seconds * (0.6 + 0.4 * random.x));
  // A spiral spreads even a few of them all round. Fewer go down, where there is often a floor.
  let rise = 1 - 1.6 * (f32(spark) + random.y) / f32(burst.count);
  let turn = 2.39996 * f32(spark) + random.z + f32(burst.seed % 64);
  let level = sqrt(1 - rise * rise);
  let way = vec3f(level * cos(turn), rise, level * sin(turn));
  let drag = SPARK_DRAG / burst.seconds;
  let coasted = (1 - exp(-drag * age)) / drag;
  let fallen = burst.gravity * (age - coasted) / drag;
  let start = vec3f(burst.whole - frame.eye_whole) + (burst.fraction - frame.eye_fraction);
  let position = start + way * (burst.speed * (0.35 + 0.65 * random.w) * coasted) - vec3f(0, fallen, 0);
  let radius = burst.size * (0.7 + 0.6 * random.z) * sqrt(saturate(1 - life * life));
  let spin = 6 * random.y + age * (8 * random.x - 4);
  let at = quad_corner(index) * 2 - 1;
  let reach = mat2x2f(cos(spin), sin(spin), -sin(spin), cos(spin)) * at * radius;
  let clip = vec4f(position, 1) * lens.clip + vec4f(reach * zoom_of(lens.clip), 0, 0);
  let shown = spark < burst.count && life >= 0 && life < 1 && burst.stage == frame.stage;
  let color = unpack4x8unorm(burst.color);
  let opacity = color.a * saturate(4 - 4 * life) * clearness(position) * smoothstep(1, 4, clip.w / burst.size);
  let heat = saturate(1 - 1.3 * life);
  return SparkPoint(select(NOWHERE, clip, shown), at, vec4f(color.rgb * (1.05 - 0.2 * random.w), opacity), heat);
}

// A four-pointed star in a faint halo. Its heart is pale while it is young, if its colour is a bright one.
@fragment
fn spark_fragment(point: SparkPoint) -> @location(0) vec4f {
  let star = dot(pow(abs(point.at) + 1e-4, vec2f(0.72)), vec2f(1));
  let halo = saturate(1 - dot(point.at, point.at));
  let cover = max(smoothstep(0, 0.18, 1 - star), 0.3 * halo * halo);
  let heart = saturate(1.1 - 1.6 * star) * point.heat * largest(point.color.rgb);
  let color = as_given(saturate(mix(point.color.rgb, vec3f(1), heart)), 1 + 2 * heart);
  return vec4f(color, 1) * (cover * point.color.a);
}
