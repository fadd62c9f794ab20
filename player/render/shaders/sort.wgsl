// Orders the see-through parts in view from far to near.
//
// A draw holds one batch, so each batch has a draw for each of a few layers, and the layers take turns. Within a draw
// the order is exact. Between batches it is exact while there are no more parts than layers, and past that the nearest
// parts get the thinnest layers.

override LAYERS: u32;

const MAX_SORTED = 4096u; // Their list starts `lists`. Any more are drawn first, in no order.

@compute @workgroup_size(64)
fn sort(@builtin(global_invocation_id) thread: vec3u) {
  let count = listed_count(UNSORTED_DRAW);
  if thread.x >= count {
    return;
  }
  let item = listed(UNSORTED_DRAW, thread.x);
  let draw = placed[item].draw;
  if thread.x >= MAX_SORTED {
    append(draw, item);
    return;
  }
  let distance = placed[item].distance;
  let sorted = min(count, MAX_SORTED);
  var nearer = 0u;
  var position = 0;
  for (var index = 0u; index < sorted; index++) {
    let other = listed(UNSORTED_DRAW, index);
    let other_draw = placed[other].draw;
    let other_distance = placed[other].distance;
    let is_nearer = other_distance < distance || (other_distance == distance && other > item);
    nearer += u32(is_nearer);
    position += i32(other_draw < draw || (other_draw == draw && !is_nearer && other != item));
  }
  let from_near = min(min(nearer, LAYERS - 1), u32(f32(LAYERS) * sqrt(f32(nearer) / f32(sorted))));
  let layer = &draws[draw + frame.lens_count + LAYERS - from_near];
  lists[position] = item;
  atomicAdd(&(*layer).instances, 1);
  atomicMin(&(*layer).list_start, position);
}
