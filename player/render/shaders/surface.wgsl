// Draws the parts that the culling pass listed, in colour or as depth alone.

struct Material {
  color: vec4f,
  emissive: vec3f,
  alpha_cutoff: f32,
  metallic: f32,
  roughness: f32,
  textured: u32,
  tinted: u32,
}

@group(0) @binding(1) var<storage> placed: array<Placed>;
@group(0) @binding(2) var<storage> lists: array<u32>;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var color_texture: texture_2d<f32>;
@group(1) @binding(2) var color_sampler: sampler;

struct Vertex {
  @builtin(instance_index) instance: u32,
  @location(0) position: vec3f,
  @location(1) normal: vec3f,
  @location(2) uv: vec2f,
  @location(3) color: vec4f,
  @location(4) list: vec2i, // Where this draw's list starts, and the way that it runs.
}

// Centroids keep a multisampled edge from reading beyond its triangle.
struct SurfacePoint {
  @builtin(position) clip: vec4f,
  @location(0) @interpolate(perspective, centroid) position: vec3f,
  @location(1) @interpolate(perspective, centroid) normal: vec3f,
  @location(2) @interpolate(perspective, centroid) uv: vec2f,
  @location(3) @interpolate(perspective, centroid) color: vec4f,
}

struct CutoutPoint {
  @builtin(position) clip: vec4f,
  @location(0) uv: vec2f,
  @location(1) alpha: f32,
}

fn item_of(vertex: Vertex) -> u32 {
  return lists[vertex.list.x + vertex.list.y * i32(vertex.instance)];
}

fn vertex_color(vertex: Vertex, tint: vec4f) -> vec4f {
  return material.color * from_srgb(vertex.color) * select(vec4f(1), tint, material.tinted != 0);
}

fn textured(color: vec4f, uv: vec2f) -> vec4f {
  if material.textured != 0 {
    return color * textureSample(color_texture, color_sampler, uv);
  }
  return color;
}

// The cofactors are the inverse transpose but for a factor, whose sign matters in a mirror image.
fn turn_normal(m: Affine, normal: vec3f) -> vec3f {
  let cofactors = mat3x3f(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
  return normalize(normal * cofactors) * select(1.0, -1.0, dot(m[0].xyz, cofactors[0]) < 0);
}

@vertex
fn surface_vertex(vertex: Vertex) -> SurfacePoint {
  let item = placed[item_of(vertex)];
  let position = vec4f(vertex.position, 1) * item.transform;
  let normal = turn_normal(item.transform, vertex.normal);
  return SurfacePoint(vec4f(position, 1) * lens.clip, position, normal, vertex.uv, vertex_color(vertex, item.tint));
}

fn shade(point: SurfacePoint, front: bool, color: vec3f) -> vec4f {
  let normal = normalize(point.normal) * select(-1.0, 1.0, front);
  let light = radiance(point.position, normal, color, material.metallic, material.roughness) + material.emissive;
  return to_screen(fogged(light, point.position), point.clip.xy);
}

@fragment
fn solid_fragment(point: SurfacePoint, @builtin(front_facing) front: bool) -> @location(0) vec4f {
  return shade(point, front, textured(point.color, point.uv).rgb);
}

// Apart from `solid_fragment`, because a shader that may discard loses the early depth test.
@fragment
fn cutout_fragment(point: SurfacePoint, @builtin(front_facing) front: bool) -> @location(0) vec4f {
  let color = textured(point.color, point.uv);
  if color.a < material.alpha_cutoff {
    discard;
  }
  return shade(point, front, color.rgb);
}

@vertex
fn depth_vertex(vertex: Vertex) -> @builtin(position) vec4f {
  return vec4f(vec4f(vertex.position, 1) * placed[item_of(vertex)].transform, 1) * lens.clip;
}

@vertex
fn cutout_depth_vertex(vertex: Vertex) -> CutoutPoint {
  let item = placed[item_of(vertex)];
  let clip = vec4f(vec4f(vertex.position, 1) * item.transform, 1) * lens.clip;
  return CutoutPoint(clip, vertex.uv, vertex_color(vertex, item.tint).a);
}

@fragment
fn cutout_depth_fragment(point: CutoutPoint) {
  if textured(vec4f(point.alpha), point.uv).a < material.alpha_cutoff {
    discard;
  }
}
