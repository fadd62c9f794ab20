// Moves one message's poses and looks to their rows. It copies in loops, and sees an `Entity` of cull.wgsl as plain
// words, because a software GPU's time to compile a shader grows with the reads and writes that are spelled out in it.

const PREVIOUS_AT = 3u;
const ORIGIN_AT = 6u;
const LOOK_AT = 7u;

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage, read_write> entities: array<array<vec4u, 11>>;
@group(0) @binding(2) var<storage> poses: array<vec4u>;
@group(0) @binding(3) var<storage> pose_words: array<u32>; // The same bytes, for the rows that follow the poses.
@group(0) @binding(4) var<storage> looks: array<array<vec4u, 4>>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) thread: vec3u) {
  if thread.x < frame.pose_count {
    let entity = &entities[pose_words[12 * frame.pose_count + thread.x]];
    var shift = vec3f(bitcast<vec3i>((*entity)[ORIGIN_AT].xyz) - frame.origin);
    for (var row = 0u; row < 3; row++) {
      (*entity)[PREVIOUS_AT + row] = bitcast<vec4u>(bitcast<vec4f>((*entity)[row]) + vec4f(0, 0, 0, shift.x));
      (*entity)[row] = poses[3 * thread.x + row];
      shift = shift.yzx;
    }
    (*entity)[ORIGIN_AT] = vec4u(bitcast<vec3u>(frame.origin), frame.serial);
  }
  if thread.x < frame.look_count {
    let entity = &entities[looks[thread.x][2].x];
    for (var row = 0u; row < 4; row++) {
      (*entity)[LOOK_AT + row] = looks[thread.x][row];
    }
  }
}
