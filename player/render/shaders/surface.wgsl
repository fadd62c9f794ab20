// Reads a material at a point of a surface, and shades it. A pipeline's overrides remove all that it has no use for.

const SOLID = 0;
const CUTOUT = 1;
const BLENDED = 2;
const GLASS_FRAME = 3; // The places where a transmission map lets nothing through.
const GLASS_FILTER = 4; // Multiplies what is behind.
const GLASS_SHEEN = 5; // Then adds the glass's own light.

override FINISH = SOLID;
override ALL_MAPS = false; // Or the colour map alone.
override EXTRAS = false; // Tangents and a second UV set.
override UNLIT = false;
override DOUBLE_SIDED = false;

const MIN_TRANSMISSION = 0.05;

// Centroids keep a multisampled edge from reading beyond its triangle.
struct SurfacePoint {
  @builtin(position) clip: vec4f,
  @location(0) @interpolate(perspective, centroid) position: vec3f,
  @location(1) @interpolate(perspective, centroid) normal: vec3f,
  @location(2) @interpolate(perspective, centroid) uvs: vec4f,
  @location(3) @interpolate(perspective, centroid) color: vec4f,
  @location(4) @interpolate(perspective, centroid) tangent: vec4f,
  @location(5) @interpolate(flat) handedness: f32,
}

@vertex
fn surface_vertex(vertex: Vertex) -> SurfacePoint {
  let posed = pose(vertex);
  let tint = from_srgb(unpack4x8unorm(select(0xffffffff, posed.tint, material.tinted != 0)));
  var point: SurfacePoint;
  point.position = vec4f(posed.position, 1) * posed.transform;
  point.clip = vec4f(point.position, 1) * lens.clip;
  point.normal = turn_normal(posed.transform, posed.normal);
  point.uvs = vec4f(vertex.uv, 0, 0);
  point.color = material.color * from_srgb(vertex.color) * tint;
  point.handedness = handedness(posed.transform);
  if EXTRAS {
    point.uvs = vec4f(vertex.uv, vertex.second_uv);
    point.tangent = vec4f(vec4f(vertex.tangent.xyz, 0) * posed.transform, vertex.tangent.w * point.handedness);
  }
  return point;
}

fn uv_for(mapping: Mapping, uvs: vec4f) -> vec2f {
  let uv = vec3f(select(uvs.xy, uvs.zw, EXTRAS && mapping.uv_set == 1), 1);
  return vec2f(dot(mapping.u, uv), dot(mapping.v, uv));
}

fn texel(mapping: Mapping, map: texture_2d<f32>, map_sampler: sampler, uvs: vec4f) -> vec4f {
  if mapping.present != 0 {
    return textureSample(map, map_sampler, uv_for(mapping, uvs));
  }
  return vec4f(1);
}

fn color_at(point: SurfacePoint) -> vec4f {
  return point.color * texel(material.maps[0], color_map, color_sampler, point.uvs);
}

fn along_surface(direction: vec3f, normal: vec3f) -> vec3f {
  let flat = direction - normal * dot(direction, normal);
  return flat * inverseSqrt(max(dot(flat, flat), 1e-36));
}

// Without tangents, red runs along u and green against v, as the image lies on the surface.
fn bumped(point: SurfacePoint, normal: vec3f) -> vec3f {
  if material.maps[2].present == 0 {
    return normal;
  }
  let uv = uv_for(material.maps[2], point.uvs);
  let slope = textureSample(normal_map, normal_sampler, uv).xy * 2 - 1;
  let across = mat2x3f(dpdx(point.position), dpdy(point.position));
  let du = vec2f(dpdx(uv.x), dpdy(uv.x));
  let dv = vec2f(dpdx(uv.y), dpdy(uv.y));
  let turn = sign(du.x * dv.y - du.y * dv.x);
  var right = along_surface(across * vec2f(dv.y, -dv.x) * turn, normal);
  var up = along_surface(across * vec2f(du.y, -du.x) * turn, normal);
  if EXTRAS && point.tangent.w != 0 {
    right = along_surface(point.tangent.xyz, normal);
    up = cross(normal, right) * sign(point.tangent.w);
  }
  let height = sqrt(max(1 - dot(slope, slope), 1e-4));
  return normalize(mat2x3f(right, up) * (slope * material.normal_scale) + normal * height);
}

fn surface_at(point: SurfacePoint, color: vec3f, front: bool) -> Surface {
  var surface = Surface(point.position, normalize(point.normal), color, material.metallic, material.roughness, 1, 0);
  if ALL_MAPS {
    let factors = texel(material.maps[1], metallic_roughness_map, metallic_roughness_sampler, point.uvs);
    let open = texel(material.maps[3], occlusion_map, occlusion_sampler, point.uvs).r;
    surface.metallic *= factors.b;
    surface.roughness *= factors.g;
    surface.openness = mix(1, open, material.occlusion_strength);
    surface.normal = bumped(point, surface.normal);
  }
  if FINISH >= GLASS_FRAME {
    let share = texel(material.maps[5], transmission_map, transmission_sampler, point.uvs).r;
    surface.transmission = material.transmission * share;
  }
  if FINISH < BLENDED {
    surface.openness *= openness(point.position); // The depth picture holds nothing that is see-through.
  }
  if DOUBLE_SIDED && !front {
    surface.normal = -surface.normal;
  }
  return surface;
}

fn shade(point: SurfacePoint, surface: Surface) -> vec3f {
  var light = surface.color;
  if !UNLIT {
    var emitted = material.emissive;
    if ALL_MAPS {
      emitted *= texel(material.maps[4], emissive_map, emissive_sampler, point.uvs).rgb;
    }
    light = radiance(surface) + emitted;
  }
  return to_target(fogged(light, point.position), point.clip.xy);
}

// Apart from the others, because a shader that may discard loses the early depth test.
@fragment
fn solid_fragment(point: SurfacePoint, @builtin(front_facing) front: bool) -> @location(0) vec4f {
  return vec4f(shade(point, surface_at(point, color_at(point).rgb, front)), 1);
}

// Sorted draws mix plain and mirrored parts, so they tell back from front here.
@fragment
fn holed_fragment(point: SurfacePoint, @builtin(front_facing) wound_front: bool) -> @location(0) vec4f {
  let front = wound_front == (FINISH == CUTOUT || point.handedness > 0);
  let color = color_at(point);
  let surface = surface_at(point, color.rgb, front);
  let light = shade(point, surface);
  let alpha = max(color.a, material.least_alpha);
  let framed = material.maps[5].present != 0 && surface.transmission < MIN_TRANSMISSION && alpha > 0.99;
  let drawn_elsewhere = FINISH >= GLASS_FRAME && framed != (FINISH == GLASS_FRAME);
  if color.a < material.alpha_cutoff || !(front || DOUBLE_SIDED) || drawn_elsewhere {
    discard;
  }
  if FINISH == GLASS_FILTER {
    let passed = mix(vec3f(1), transmittance(surface), alpha);
    return vec4f(select(to_srgb(passed), passed, BLOOM), 1);
  }
  return vec4f(light, 1) * alpha;
}

// What is blended casts a shadow where it is more than half opaque.
@fragment
fn cutout_depth_fragment(point: SurfacePoint) {
  if color_at(point).a < select(0.5, material.alpha_cutoff, material.least_alpha == 1) {
    discard;
  }
}
