// The point and spot lights in view, and a grid over the view that says, a bit for each, which of them reach a cell.

const MAX_LAMPS = 1024u;
const GRID = vec3u(16, 8, 24);
const FIRST_SLICE_M = 1.0; // Slices deepen by one ratio from here. The first starts at the eye; the last never ends.
const SLICES_PER_DOUBLING = 3.0;

struct Lamp {
  position: vec3f,
  range: f32,
  color: vec3f,
  cone_offset: f32,
  cone_axis: vec3f, // Scaled, so that `dot(axis, direction) + offset` runs from 0 to 1 across the spot's rim.
}

struct Lamps {
  count: u32,
  each: array<Lamp, MAX_LAMPS>,
  cells: array<array<u32, MAX_LAMPS / 32>, GRID.x * GRID.y * GRID.z>,
}
