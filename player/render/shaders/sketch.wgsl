// What the first frames are drawn with, because it compiles in a fraction of the time: matte, unshadowed surfaces,
// lit and fogged at their vertices, under a bare sky.

struct SketchPoint {
  @builtin(position) clip: vec4f,
  @location(0) uv: vec2f,
  @location(1) light: vec3f,
  @location(2) haze: vec3f,
}

@vertex
fn sketch_vertex(vertex: Vertex) -> SketchPoint {
  let posed = pose(vertex);
  let position = vec4f(posed.position, 1) * posed.transform;
  let normal = normalize(vec4f(posed.normal, 0) * posed.transform);
  let tint = unpack4x8unorm(select(0xffffffff, posed.tint, material.tinted != 0));
  let color = material.color * from_srgb(vertex.color * tint);
  let lit = ambient_light(normal) + lighting.sunlight * saturate(-dot(normal, lighting.sun_along));
  let clear = clearness(position);
  let uv = vec3f(vertex.uv, 1);
  return SketchPoint(
    vec4f(position, 1) * lens.clip,
    vec2f(dot(material.maps[0].u, uv), dot(material.maps[0].v, uv)),
    (color.rgb * lit + material.emissive) * clear,
    lighting.horizon * (1 - clear),
  );
}

fn sketched(radiance: vec3f) -> vec4f {
  let exposed = radiance * lighting.exposure;
  if BLOOM {
    return vec4f(squeezed(exposed), 1);
  }
  return vec4f(sqrt(exposed), 1);
}

@fragment
fn sketch_fragment(point: SketchPoint) -> @location(0) vec4f {
  return sketched(textureSample(color_map, color_sampler, point.uv).rgb * point.light + point.haze);
}

@fragment
fn sketch_sky_fragment(point: SkyPoint) -> @location(0) vec4f {
  return sketched(clear_sky(normalize(point.direction).y));
}
