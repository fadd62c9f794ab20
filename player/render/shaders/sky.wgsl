// The sky, and the haze that distant things fade into.

override CLOUD_OCTAVES = 0;
override BLOOM = false; // Whether a later pass takes the picture to the screen.

const FOG_DEPTH = 2.9957; // exp(-FOG_DEPTH) is a twentieth.
const SUN_COSINE = 0.99975; // Of the disc's angular radius: larger than life, as pictures show it.

struct Lighting {
  sun_right: vec3f,
  shadow_depth_per_metre: f32,
  sun_up: vec3f,
  shadow_texel: f32,
  sun_along: vec3f,
  fog_per_metre: f32,
  sunlight: vec3f, // The radiance of a white surface that faces the sun.
  exposure: f32,
  zenith: vec3f,
  horizon: vec3f,
  ground: vec3f,
  reflection: vec3f,
  ambient_level: vec3f,
  ambient_upright: vec3f,
  ambient_slopes: mat3x3f,
}

@group(0) @binding(0) var<uniform> lens: Lens;
@group(2) @binding(0) var<uniform> frame: Frame;
@group(2) @binding(1) var<uniform> lighting: Lighting;

fn sun_glow(direction: vec3f) -> vec3f {
  let toward = saturate(-dot(direction, lighting.sun_along));
  let squared = toward * toward;
  return lighting.sunlight * (0.16 * squared * squared * squared);
}

fn clear_sky(height: f32) -> vec3f {
  let low = 1 - saturate(height);
  return mix(lighting.zenith, lighting.horizon, low * low * low * low);
}

fn ambient_light(normal: vec3f) -> vec3f {
  return lighting.ambient_level + lighting.ambient_slopes * normal + lighting.ambient_upright * (normal.y * normal.y);
}

fn haze_toward(position: vec3f) -> vec3f {
  let direction = normalize(position);
  return clear_sky(direction.y) + sun_glow(direction);
}

// Through a window, this stage's fog begins at the exit.
fn clearness(position: vec3f) -> f32 {
  let beyond_exit = 1 - frame.exit.w / max(dot(frame.exit.xyz, position), 1e-6);
  let depth = length(position) * beyond_exit * lighting.fog_per_metre;
  return exp(-FOG_DEPTH * depth * depth);
}

fn fogged(color: vec3f, position: vec3f) -> vec3f {
  return mix(haze_toward(position), color, clearness(position));
}

fn to_target(radiance: vec3f, pixel: vec2f) -> vec3f {
  let exposed = radiance * lighting.exposure;
  if BLOOM {
    return squeezed(exposed);
  }
  return to_screen(exposed, pixel);
}

fn value_noise(at: vec2f) -> f32 {
  let cell = vec2u(vec2i(floor(at)));
  var hash = (cell.x + vec4u(0, 1, 0, 1)) * 0x8da6b343u + (cell.y + vec4u(0, 0, 1, 1)) * 0xd8163841u;
  hash = (hash ^ (hash >> vec4u(15))) * 0x2c1b3c6du;
  let corners = vec4f(hash >> vec4u(8)) / 0x1000000;
  let ease = smoothstep(vec2f(0), vec2f(1), fract(at));
  let edges = mix(corners.xz, corners.yw, ease.x);
  return mix(edges.x, edges.y, ease.y);
}

fn cloud_density(position: vec2f) -> f32 {
  var at = position;
  var weight = 0.5;
  var density = 0.5;
  for (var octave = 0; octave < CLOUD_OCTAVES; octave++) {
    density += weight * (value_noise(at) - 0.5);
    at = mat2x2f(1.7, 1.3, -1.3, 1.7) * at + 7.3;
    weight *= 0.5;
  }
  return density;
}

// Colour and cover. A cloud is brightest where it thins toward the sun.
fn clouds(direction: vec3f) -> vec4f {
  let at = direction.xz * (2.2 / (max(direction.y, 0) + 0.22));
  let density = cloud_density(at);
  let lit = saturate(0.7 + 3.5 * (density - cloud_density(at - 0.22 * lighting.sun_along.xz)) - 1.2 * (density - 0.6));
  let color = mix(lighting.horizon, lighting.zenith, 0.2) * 0.8 + lighting.sunlight * (0.62 * lit);
  return vec4f(color, smoothstep(0.55, 0.72, density) * smoothstep(0.02, 0.22, direction.y));
}

struct SkyPoint {
  @builtin(position) clip: vec4f,
  @location(0) direction: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyPoint {
  let corner = screen_corner(index);
  let right = lens.clip[0].xyz;
  let up = lens.clip[1].xyz;
  let direction = lens.clip[3].xyz + right * (corner.x / dot(right, right)) + up * (corner.y / dot(up, up));
  return SkyPoint(vec4f(corner, 0, 1), direction);
}

@fragment
fn sky_fragment(point: SkyPoint) -> @location(0) vec4f {
  let direction = normalize(point.direction);
  let from_sun = 1 + dot(direction, lighting.sun_along);
  let disc = 1 - smoothstep(0.7 * (1 - SUN_COSINE), 1 - SUN_COSINE, from_sun);
  let halo = 0.0007 / (from_sun + 0.001);
  var color = clear_sky(direction.y) + lighting.sunlight * ((halo + 20 * disc) * saturate(direction.y * 40));
  if CLOUD_OCTAVES > 0 {
    let cloud = clouds(direction);
    color = mix(color, cloud.rgb, cloud.a);
  }
  return vec4f(to_target(color + sun_glow(direction), point.clip.xy), 1);
}
