// Ambient occlusion from a small depth picture of the camera's view. Each texel gets (openness, distance ahead).

const OCCLUSION_RADIUS = 2.2; // Metres.
const OCCLUSION_MAX_REACH = 0.4; // Of half the picture's height.
const OCCLUSION_SAMPLES = 14;
const OCCLUSION_STRENGTH = 3.5;
const OCCLUSION_BIAS = 0.08; // The sine of the angle below which a neighbour counts as the same surface.
const FARTHEST = 60000.0; // Fits a half float.
const GOLDEN_ANGLE = 2.3999632;

@group(0) @binding(0) var<uniform> lens: Lens;
@group(0) @binding(1) var depths: texture_depth_2d;
@group(0) @binding(2) var noisy: texture_2d<f32>;

// What a texel shows, with x right, y down and z ahead.
fn point_at(texel: vec2i) -> vec3f {
  let size = vec2i(textureDimensions(depths));
  let near = lens.clip[2].w;
  let zoom = zoom_of(lens.clip);
  let ray = vec3f(((vec2f(texel) + 0.5) / vec2f(size) * 2 - 1) / zoom, 1);
  // The depth of infinity along the ray: zero, but for a window's near plane, which is not square to the view.
  let tilt = lens.clip[2].xyz * mat3x3f(lens.clip[0].xyz / zoom.x, -lens.clip[1].xyz / zoom.y, lens.clip[3].xyz);
  let depth = textureLoad(depths, clamp(texel, vec2i(0), size - 1), 0) - dot(tilt, ray);
  return ray * (near / max(depth, near / FARTHEST));
}

// Along the surface, from whichever neighbour is less likely to lie across an edge.
fn tangent(texel: vec2i, step: vec2i, here: vec3f) -> vec3f {
  let before = here - point_at(texel - step);
  let after = point_at(texel + step) - here;
  let last = i32(dot(vec2i(textureDimensions(depths)), step)) - 1;
  let along = dot(texel, step);
  return select(before, after, along == 0 || (along < last && abs(after.z) < abs(before.z)));
}

@fragment
fn occlusion_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec2f {
  let texel = vec2i(pixel.xy);
  let here = point_at(texel);
  let normal = normalize(cross(tangent(texel, vec2i(0, 1), here), tangent(texel, vec2i(1, 0), here)));
  let radius = min(OCCLUSION_RADIUS, OCCLUSION_MAX_REACH * here.z / zoom_of(lens.clip).y);
  let reach = radius / here.z * zoom_of(lens.clip) * vec2f(textureDimensions(depths)) / 2;
  // Sixteen patterns in a tile of four by four, which the blur then averages exactly.
  let pattern = (texel.x & 3) + 4 * (texel.y & 3);
  var hidden = 0.0;
  for (var index = 0; index < OCCLUSION_SAMPLES; index++) {
    let share = (f32(index) + f32((pattern * 7) & 15) / 16 + 0.5) / OCCLUSION_SAMPLES;
    let angle = f32(index) * GOLDEN_ANGLE + f32(pattern) * (2 * PI / 16);
    let offset = vec2f(cos(angle), sin(angle)) * (reach * share * share + 1);
    let to = point_at(texel + vec2i(round(offset))) - here;
    let distance = max(length(to), 1e-6);
    hidden += saturate(dot(to, normal) / distance - OCCLUSION_BIAS) * (1 - smoothstep(0.3, 1.3, distance / radius));
  }
  return vec2f(exp(-OCCLUSION_STRENGTH * hidden / OCCLUSION_SAMPLES), here.z);
}

@fragment
fn blur_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec2f {
  let texel = vec2i(pixel.xy);
  let last = vec2i(textureDimensions(noisy)) - 1;
  let ahead = textureLoad(noisy, texel, 0).y;
  var sum = vec2f(0);
  for (var index = 0; index < 16; index++) {
    let other = textureLoad(noisy, clamp(texel + vec2i(index & 3, index >> 2) - 2, vec2i(0), last), 0);
    sum += vec2f(other.x, 1) * saturate(1.5 - 20 * abs(other.y - ahead) / ahead);
  }
  return vec2f(sum.x / sum.y, ahead);
}
