// The way from radiance to the screen.

// Khronos PBR Neutral. It takes off the grey that every surface reflects, so that colours look as they were authored.
fn tone_map(radiance: vec3f) -> vec3f {
  const KNEE = 0.76;
  let least = min(min(radiance.r, radiance.g), min(radiance.b, 0.08));
  let color = radiance - (least - 6.25 * least * least);
  let peak = max(largest(color), KNEE);
  let mapped = 1 - (1 - KNEE) * (1 - KNEE) / (peak + 1 - 2 * KNEE);
  return mix(vec3f(mapped), color * (mapped / peak), 1 / (0.15 * (peak - mapped) + 1));
}

// From 0 to 1, within a third of a step of eight bits. Roots and products cost a software GPU far less than powers.
fn to_srgb(color: vec3f) -> vec3f {
  let root = sqrt(color);
  let fourth = sqrt(root);
  let curved = 0.662002687 * root + 0.684122060 * fourth - 0.323583601 * sqrt(fourth) - 0.0225411470 * color;
  return select(curved, color * 12.92, color <= vec3f(0.0031308));
}

// A fit that is within one step of eight bits.
fn from_srgb(color: vec4f) -> vec4f {
  let c = color.rgb;
  return vec4f(c * (0.0581 + c * (0.33253 + c * (1.19076 + c * (-0.91551 + c * 0.33412)))), color.a);
}

// The dither, half a step either way, keeps gradients from banding.
fn to_screen(radiance: vec3f, pixel: vec2f) -> vec3f {
  let dither = fract(dot(pixel, vec2f(0.7548777, 0.5698403))) - 0.5;
  return to_srgb(tone_map(radiance)) + dither / 255;
}

// Radiance waits for bloom squeezed below 1, so that averaging an edge's samples smooths even a very bright edge.
fn squeezed(radiance: vec3f) -> vec3f {
  return radiance / (1 + largest(radiance));
}

fn unsqueezed(color: vec3f) -> vec3f {
  return color / max(1 - largest(color), 0.01);
}
