// How a surface answers the sun and the sky: glTF's metallic-roughness model, with cascaded shadows and fog.

override CASCADES: i32;
override SHADOW_TAPS: i32;
override OCCLUSION_SIZE: i32;

const MIN_ROUGHNESS = 0.08;
const FOG_DEPTH = 2.9957; // exp(-FOG_DEPTH) is a twentieth.

@group(2) @binding(2) var shadow_maps: texture_depth_2d_array;
@group(2) @binding(3) var shadow_sampler: sampler_comparison;
@group(2) @binding(4) var occlusion: texture_2d<f32>;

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
      let depth = min(0.5 + lifted.z * lighting.shadow_depth_per_metre, 1);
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

// Sky from above and ground from below. Floors and each way of wall differ, so that shapes read in shade too.
fn ambient_light(normal: vec3f) -> vec3f {
  let sky = mix(lighting.horizon, lighting.zenith, 0.35);
  let light = mix(lighting.ground, sky, normal.y * 0.42 + 0.58);
  let bounced = mix(light, vec3f(dot(light, vec3f(0.2126, 0.7152, 0.0722))), 0.3);
  let toward_sun = -0.3 * dot(normal.xz, lighting.sun_along.xz) + 0.12 * dot(normal, lighting.sun_right);
  let facing = 1 + toward_sun + 0.22 * normal.y * normal.y;
  return bounced * (0.64 * facing * lighting.ambient);
}

fn reflected_sky(direction: vec3f, roughness: f32) -> vec3f {
  let above_ground = saturate(0.5 + direction.y / (0.04 + 2 * roughness));
  let sharp = mix(lighting.ground, clear_sky(direction.y), above_ground) * (0.8 * lighting.ambient);
  return mix(sharp, ambient_light(direction), roughness);
}

// Karis's fit to the split-sum integral of the specular lobe.
fn sky_reflectance(f0: vec3f, roughness: f32, n_v: f32) -> vec3f {
  let r = roughness * vec4f(-1, -0.0275, -0.572, 0.022) + vec4f(1, 0.0425, 1.04, -0.04);
  let ab = vec2f(-1.04, 1.04) * (min(r.x * r.x, exp2(-9.28 * n_v)) * r.x + r.y) + r.zw;
  return max(f0 * ab.x + ab.y, vec3f(0));
}

// GGX with height-correlated visibility, times pi to match `sunlight`.
fn sun_reflectance(f0: vec3f, roughness: f32, normal: vec3f, to_eye: vec3f, n_l: f32, n_v: f32) -> vec3f {
  let half = normalize(to_eye - lighting.sun_along);
  let n_h = saturate(dot(normal, half));
  let alpha = roughness * roughness;
  let spread = alpha / (1 - n_h * n_h * (1 - alpha * alpha));
  let visibility = 0.5 / mix(2 * n_l * n_v, n_l + n_v, alpha);
  let grazing = 1 - saturate(dot(to_eye, half));
  let squared = grazing * grazing;
  return mix(f0, vec3f(1), squared * squared * grazing) * (spread * spread * visibility);
}

fn radiance(position: vec3f, normal: vec3f, color: vec3f, metallic: f32, given_roughness: f32) -> vec3f {
  let roughness = max(given_roughness, MIN_ROUGHNESS);
  let to_eye = -normalize(position);
  let n_v = max(dot(normal, to_eye), 1e-3);
  let n_l = -dot(normal, lighting.sun_along);
  let diffuse = color * (1 - metallic);
  let f0 = mix(vec3f(0.04), color, metallic);
  let open = openness(position);
  // Brighter face on, which gives a flat wall in shade a gradient to judge its distance by.
  var light = diffuse * ambient_light(normal) * (0.8 + 0.4 * n_v);
  light += sky_reflectance(f0, roughness, n_v) * reflected_sky(reflect(-to_eye, normal), roughness);
  light *= open;
  if n_l > 0 {
    let response = diffuse + sun_reflectance(f0, roughness, normal, to_eye, n_l, n_v);
    light += response * sunlight() * (n_l * sun_visibility(position, normal) * mix(open, 1, 0.7));
  }
  return light;
}

fn fogged(color: vec3f, position: vec3f) -> vec3f {
  let distance = length(position);
  let depth = distance * lighting.fog_per_metre;
  let direction = position / distance;
  return mix(clear_sky(direction.y) + sun_glow(direction), color, exp(-FOG_DEPTH * depth * depth));
}
