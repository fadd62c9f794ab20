// Moves one message's poses and looks to their rows.

@group(0) @binding(9) var<storage> poses: array<Affine>;
@group(0) @binding(10) var<storage> pose_words: array<u32>; // The same bytes, for the rows that follow the poses.
@group(0) @binding(11) var<storage> looks: array<Look>;

@compute @workgroup_size(64)
fn scatter(@builtin(global_invocation_id) thread: vec3u) {
  if thread.x < frame.pose_count {
    let entity = &entities[pose_words[12 * frame.pose_count + thread.x]];
    (*entity).poses[1] = translated((*entity).poses[0], vec3f((*entity).origin - frame.origin));
    (*entity).poses[0] = poses[thread.x];
    (*entity).origin = frame.origin;
    (*entity).serial = frame.serial;
  }
  if thread.x < frame.look_count {
    let look = looks[thread.x];
    entities[look.row].look = look;
  }
}
