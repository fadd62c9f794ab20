// How a surface answers the sun, the sky and lamps: glTF's metallic-roughness model, with cascaded shadows.

override CASCADES = 1;
override SHADOW_TAPS = 1;
override OCCLUSION_SIZE = 0;
override LAMPS = false;

const MIN_ROUGHNESS = 0.08;
const MAX_LAMP_LIGHT = 8.0; // However near or strong a lamp is, a white surface gets no brighter than this.
const MAX_FROST = 0.85;
const FROST_GLOW = 0.2; // The share of scattered light that comes out on the far side.

@group(2) @binding(2) var shadow_maps: texture_depth_2d_array;
@group(2) @binding(3) var shadow_sampler: sampler_comparison;
@group(2) @binding(4) var occlusion: texture_2d<f32>;
@group(2) @binding(5) var<storage> lamps: Lamps;

struct Surface {
  position: vec3f,
  normal: vec3f,
  color: vec3f,
  metallic: f32,
  roughness: f32,
  openness: f32, // How much of the sky it sees.
  transmission: f32,
}

// A surface as the eye sees it.
struct Response {
  normal: vec3f,
  to_eye: vec3f,
  n_v: f32,
  diffuse: vec3f,
  f0: vec3f,
  roughness: f32,
  regained: vec3f, // Gives back what a rough metal scatters more than once.
  mirrored: vec3f, // The share of the sky that it reflects.
  frosted: vec3f, // What it scatters of the light from behind.
}

fn filtered_shadow(uv: vec2f, cascade: i32, depth: f32) -> f32 {
  var lit = 0.0;
  for (var tap = 0; tap < SHADOW_TAPS * SHADOW_TAPS; tap++) {
    let offset = vec2f(vec2i(tap % SHADOW_TAPS, tap / SHADOW_TAPS)) - f32(SHADOW_TAPS - 1) / 2;
    lit += textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + offset * lighting.shadow_texel, cascade, depth);
  }
  return lit / f32(SHADOW_TAPS * SHADOW_TAPS);
}

// Each cascade fades into the next at its rim, and the last into full light.
fn sun_visibility(position: vec3f, normal: vec3f) -> f32 {
  let to_sun_space = mat3x3f(lighting.sun_right, lighting.sun_up, lighting.sun_along);
  let point = position * to_sun_space;
  let outward = normal * to_sun_space;
  // Far enough off the surface, in texels, that the filter's widest tap does not find the surface itself.
  let lift = 0.3 + 0.5 * f32(SHADOW_TAPS + 1) * (abs(outward.x) + abs(outward.y));
  var lit = 0.0;
  var undecided = 1.0;
  for (var index = 0; index < CASCADES; index++) {
    let cascade = frame.cascades[index];
    let lifted = point + outward * (lift * cascade.texel);
    let clip = lifted.xy * cascade.scale + cascade.offset;
    let share = undecided * saturate((0.99 - max(abs(clip.x), abs(clip.y))) * 7);
    if share > 0 {
      let depth = min(frame.eye_depth + lifted.z * lighting.shadow_depth_per_metre, 1);
      lit += share * filtered_shadow(clip * vec2f(0.5, -0.5) + 0.5, index, depth);
      undecided -= share;
    }
  }
  return lit + undecided;
}

// How much of the sky reaches a point. Of the four nearest texels, those at its own distance count the most.
fn openness(position: vec3f) -> f32 {
  if OCCLUSION_SIZE == 0 {
    return 1;
  }
  let clip = vec4f(position, 1) * frame.lenses[0].clip;
  let at = (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * f32(OCCLUSION_SIZE) - 0.5;
  var sum = vec2f(1e-3); // Open, where all four show something else.
  for (var index = 0; index < 4; index++) {
    let corner = floor(at) + vec2f(vec2i(index & 1, index >> 1));
    let texel = textureLoad(occlusion, clamp(vec2i(corner), vec2i(0), vec2i(max(OCCLUSION_SIZE - 1, 0))), 0);
    let nearness = 1.01 - abs(at - corner);
    sum += vec2f(texel.x, 1) * (nearness.x * nearness.y * saturate(1.5 - 20 * abs(texel.y - clip.w) / clip.w));
  }
  return sum.x / sum.y;
}

fn reflected_sky(direction: vec3f, roughness: f32) -> vec3f {
  let above_ground = saturate(0.5 + direction.y / (0.04 + 2 * roughness));
  let sharp = mix(lighting.ground, clear_sky(direction.y), above_ground) * lighting.reflection;
  return mix(sharp, ambient_light(direction), roughness);
}

// Karis's fit to the split-sum integral of the specular lobe: what to multiply f0 by, and what to add.
fn lobe_terms(roughness: f32, n_v: f32) -> vec2f {
  let r = roughness * vec4f(-1, -0.0275, -0.572, 0.022) + vec4f(1, 0.0425, 1.04, -0.04);
  return vec2f(-1.04, 1.04) * (min(r.x * r.x, exp2(-9.28 * n_v)) * r.x + r.y) + r.zw;
}

// Lambert, and GGX with height-correlated visibility. Both are times pi, to match `sunlight`.
fn reflected(response: Response, to_light: vec3f) -> vec3f {
  let n_l = saturate(dot(response.normal, to_light));
  let half = normalize(response.to_eye + to_light * 0.9999);
  let n_h = saturate(dot(response.normal, half));
  let alpha = response.roughness * response.roughness;
  let spread = alpha / (1 - n_h * n_h * (1 - alpha * alpha));
  let visibility = 0.5 / mix(2 * n_l * response.n_v, n_l + response.n_v, alpha);
  let grazing = 1 - saturate(dot(response.to_eye, half));
  let squared = grazing * grazing;
  let fresnel = mix(response.f0, vec3f(1), squared * squared * grazing);
  let behind = response.frosted * saturate(-dot(response.normal, to_light));
  return (response.diffuse + fresnel * response.regained * (spread * spread * visibility)) * n_l + behind;
}

fn lamp_cell(position: vec3f) -> u32 {
  let clip = vec4f(position, 1) * frame.lenses[0].clip;
  let at = vec3f((clip.xy / clip.w * 0.5 + 0.5) * vec2f(GRID.xy), log2(clip.w / FIRST_SLICE_M) * SLICES_PER_DOUBLING);
  return dot(vec3u(clamp(at, vec3f(0), vec3f(GRID - 1))), vec3u(1, GRID.x, GRID.x * GRID.y));
}

// The inverse square, with the window and the cone that KHR_lights_punctual recommends.
fn lamplight(position: vec3f, response: Response) -> vec3f {
  let cell = lamp_cell(position);
  var light = vec3f(0);
  for (var word = 0u; word * 32 < lamps.count; word++) {
    for (var bits = lamps.cells[cell][word]; bits != 0; bits &= bits - 1) {
      let lamp = lamps.each[word * 32 + firstTrailingBit(bits)];
      let offset = lamp.position - position;
      let squared = max(dot(offset, offset), 1e-12);
      let to_lamp = offset * inverseSqrt(squared);
      let reach = squared / (lamp.range * lamp.range);
      let fade = saturate(1 - reach * reach) * saturate(lamp.cone_offset - dot(lamp.cone_axis, to_lamp));
      let spread = max(squared, largest(lamp.color) / MAX_LAMP_LIGHT);
      light += reflected(response, to_lamp) * lamp.color * (fade * fade / spread);
    }
  }
  return light;
}

// Rough glass cannot blur what is behind it here, so it scatters a share of the light instead.
fn frost(surface: Surface) -> f32 {
  return MAX_FROST * smoothstep(0.1, 0.7, surface.roughness);
}

fn response_of(surface: Surface) -> Response {
  let to_eye = -normalize(surface.position);
  let n_v = clamp(dot(surface.normal, to_eye), 1e-3, 1);
  let roughness = max(surface.roughness, MIN_ROUGHNESS);
  let f0 = mix(vec3f(0.04), surface.color, surface.metallic);
  let terms = lobe_terms(roughness, n_v);
  let regained = 1 + f0 * (1 / (terms.x + terms.y) - 1);
  let mirrored = max(f0 * terms.x + terms.y, vec3f(0)) * regained;
  var diffuse = surface.color * (1 - surface.metallic);
  var frosted = vec3f(0);
  if FINISH >= GLASS_FRAME {
    let scattered = surface.transmission * frost(surface);
    frosted = diffuse * surface.color * (scattered * FROST_GLOW);
    diffuse *= 1 - surface.transmission + scattered * (1 - FROST_GLOW);
  }
  return Response(surface.normal, to_eye, n_v, diffuse, f0, roughness, regained, mirrored, frosted);
}

fn radiance(surface: Surface) -> vec3f {
  let response = response_of(surface);
  let normal = surface.normal;
  // Brighter face on, which gives a flat wall in shade a gradient to judge its distance by.
  var light = response.diffuse * ambient_light(normal) * (0.72 + 0.5 * response.n_v);
  let sky = reflected_sky(reflect(-response.to_eye, normal), response.roughness);
  light += response.mirrored * sky + response.frosted * ambient_light(-normal);
  light *= surface.openness;
  if OCCLUSION_SIZE == 0 { // Then shade deepens with distance, or an arch would vanish into the wall behind it.
    light *= 0.62 + 0.76 / (1 + length(surface.position) / 7);
  }
  var direct = vec3f(0);
  if dot(normal, lighting.sun_along) < 0 || FINISH >= GLASS_FRAME {
    direct = reflected(response, -lighting.sun_along) * lighting.sunlight * sun_visibility(surface.position, normal);
  }
  if LAMPS {
    direct += lamplight(surface.position, response);
  }
  return light + direct * mix(surface.openness, 1, 0.7);
}

// The share of the light from behind that gets through.
fn transmittance(surface: Surface) -> vec3f {
  let kept = saturate(surface.color * (1 - response_of(surface).mirrored));
  return kept * (surface.transmission * (1 - surface.metallic) * (1 - frost(surface)));
}
