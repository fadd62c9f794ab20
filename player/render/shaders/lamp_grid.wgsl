// Fills in the `Lamps` from the lights that the culling pass listed.

@group(0) @binding(9) var<storage, read_write> lamps: Lamps;

@compute @workgroup_size(64)
fn gather_lamps(@builtin(global_invocation_id) thread: vec3u) {
  let count = min(listed_count(LIGHTS_DRAW), MAX_LAMPS);
  if thread.x == 0 {
    lamps.count = count;
  }
  if thread.x < count {
    let item = placed[listed(LIGHTS_DRAW, thread.x)];
    let light = matrices[item.links]; // Colour and range, then the cone's scale and offset.
    let scale = largest(axis_lengths(item.transform));
    let axis = vec4f(0, 0, -1, 0) * item.transform;
    lamps.each[thread.x] = Lamp(
      vec4f(0, 0, 0, 1) * item.transform,
      light[0].w * scale,
      light[0].rgb * (scale * scale / PI),
      light[1].y,
      axis * (light[1].x / max(length(axis), 1e-20)),
    );
  }
}

fn slice_start(slice: u32) -> f32 {
  let start = FIRST_SLICE_M * exp2(f32(slice) / SLICES_PER_DOUBLING);
  return select(select(start, 1e9, slice == GRID.z), 0, slice == 0);
}

@compute @workgroup_size(64)
fn fill_grid(@builtin(global_invocation_id) thread: vec3u) {
  let cell = vec3u(thread.x % GRID.x, thread.x / GRID.x % GRID.y, thread.x / (GRID.x * GRID.y));
  let clip = frame.lenses[0].clip;
  let zoom = zoom_of(clip);
  let to_view = mat3x3f(clip[0].xyz / zoom.x, clip[1].xyz / zoom.y, clip[3].xyz);
  // The cell's sides are planes through the eye, with these slopes.
  let low = (vec2f(cell.xy) / vec2f(GRID.xy) * 2 - 1) / zoom;
  let high = (vec2f(cell.xy + 1) / vec2f(GRID.xy) * 2 - 1) / zoom;
  let near = slice_start(cell.z);
  let far = slice_start(cell.z + 1);
  let box_low = vec3f(min(low * near, low * far), near);
  let box_high = vec3f(max(high * near, high * far), far);
  var bits = 0u;
  for (var index = 0u; index < lamps.count; index++) {
    let at = lamps.each[index].position * to_view;
    let range = lamps.each[index].range;
    let past = max((low * at.z - at.xy) / sqrt(1 + low * low), (at.xy - high * at.z) / sqrt(1 + high * high));
    let reaches = max(past.x, past.y) < range && distance(at, clamp(at, box_low, box_high)) < range;
    bits = select(bits, 0, (index & 31) == 0) | (u32(reaches) << (index & 31));
    if (index & 31) == 31 || index + 1 == lamps.count {
      lamps.cells[thread.x][index >> 5] = bits;
    }
  }
}
