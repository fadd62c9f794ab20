// What is brighter than white is blurred at ever smaller sizes, and all of them are added to the picture.

const THRESHOLD = 1.0;
const MAX_GLOW = 16.0; // So that one glint does not flash over its neighbours.
const STRENGTH = 0.07;

@group(0) @binding(0) var linear: sampler;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var smaller: texture_storage_2d<rgba16float, write>;
@group(0) @binding(3) var glows: texture_2d<f32>;
@group(0) @binding(4) var<uniform> strength: f32;

override FROM_PICTURE = false;

fn glow_at(uv: vec2f) -> vec3f {
  let color = textureSampleLevel(source, linear, uv, 0).rgb;
  if !FROM_PICTURE {
    return color;
  }
  let radiance = unsqueezed(color);
  let peak = max(largest(radiance), THRESHOLD);
  return radiance * (min(peak - THRESHOLD, MAX_GLOW) / peak);
}

// A tent filter, as wide as two of the new texels.
@compute @workgroup_size(8, 8)
fn shrink(@builtin(global_invocation_id) thread: vec3u) {
  let size = textureDimensions(smaller);
  if any(thread.xy >= size) {
    return;
  }
  var sum = vec3f(0);
  for (var tap = 0; tap < 16; tap++) {
    let offset = vec2f(vec2i(tap & 3, tap >> 2)) - 1.5;
    let weight = (2 - abs(offset)) / 4;
    let at = vec2f(thread.xy) + 0.5 + offset * select(0.8, 0.5, FROM_PICTURE);
    sum += glow_at(at / vec2f(size)) * (weight.x * weight.y);
  }
  textureStore(smaller, thread.xy, vec4f(sum, 1));
}

@fragment
fn finish_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
  let uv = pixel.xy / vec2f(textureDimensions(source));
  var glow = vec3f(0);
  for (var level = 0u; level < textureNumLevels(glows); level++) {
    glow += textureSampleLevel(glows, linear, uv, f32(level)).rgb;
  }
  let radiance = unsqueezed(textureLoad(source, vec2u(pixel.xy), 0).rgb) + glow * (STRENGTH * strength);
  return vec4f(to_screen(radiance, pixel.xy), 1);
}
