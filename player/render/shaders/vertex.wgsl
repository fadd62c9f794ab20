// Puts the vertices of the parts that the culling pass listed where they belong, with their skin and morphs.

override DEFORMED = false;

// What one target does to one vertex.
struct Morph {
  position: vec3f,
  weight: u32,
  normal: vec3f,
}

@group(0) @binding(1) var<storage> placed: array<Placed>;
@group(0) @binding(2) var<storage> lists: array<u32>;
@group(0) @binding(3) var<storage> morphs: array<Morph>;

// Inputs that a pipeline's overrides leave unused hold other bytes.
struct Vertex {
  @builtin(instance_index) instance: u32,
  @location(0) position: vec3f,
  @location(1) normal: vec3f,
  @location(2) uv: vec2f,
  @location(3) color: vec4f,
  @location(4) list: vec2i, // Where this draw's list starts, and the way that it runs.
  @location(5) tangent: vec4f,
  @location(6) second_uv: vec2f,
  @location(7) joints: vec4u,
  @location(8) weights: vec4f,
  @location(9) morphs: vec2u, // The first, and one past the last.
}

// A vertex after its morphs, and the transform that its node or its joints give it.
struct Posed {
  position: vec3f,
  normal: vec3f,
  transform: Affine,
  tint: u32,
}

// An instance's joints and morph weights are placed just before its parts. A part's links say how far before.
fn pose(vertex: Vertex) -> Posed {
  let item = lists[vertex.list.x + vertex.list.y * i32(vertex.instance)];
  var posed = Posed(vertex.position, vertex.normal, placed[item].transform, placed[item].tint);
  if !DEFORMED {
    return posed;
  }
  let links = placed[item].links;
  for (var index = vertex.morphs.x; index < vertex.morphs.y; index++) {
    let morph = morphs[index];
    let weight = placed[item - (links >> 16) + morph.weight / 12].transform[morph.weight % 12 / 4][morph.weight % 4];
    posed.position += morph.position * weight;
    posed.normal += morph.normal * weight;
  }
  let total = dot(vertex.weights, vec4f(1));
  if (links & 0xffff) != 0 && total > 0 {
    posed.transform = Affine();
    var joints = vertex.joints + (item - (links & 0xffff));
    for (var weights = vertex.weights / total; any(weights > vec4f(0)); weights = vec4f(weights.yzw, 0)) {
      posed.transform += placed[joints.x].transform * weights.x;
      joints = joints.yzwx;
    }
  }
  return posed;
}

// The cofactors are the inverse transpose but for a factor, whose sign matters in a mirror image.
fn turn_normal(m: Affine, normal: vec3f) -> vec3f {
  let cofactors = mat3x3f(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz));
  return normalize(normal * cofactors) * handedness(m);
}

@vertex
fn depth_vertex(vertex: Vertex) -> @builtin(position) vec4f {
  let posed = pose(vertex);
  return vec4f(vec4f(posed.position, 1) * posed.transform, 1) * lens.clip;
}
