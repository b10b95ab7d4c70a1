// Ordering and spacing boxes in columns, after Sugiyama: each moves to the mean height of its neighbours.
// Each box has a `height`, and lists of its neighbours in the `left` and `right` columns. `arrange` sets its `y`.

const ORDERING_SWEEPS = 4;
const SETTLING_SWEEPS = 24;

export function arrange(columns, gap) {
  for (const column of columns) stack(column, column.map(() => 0), gap);
  for (let sweep = 0; sweep < ORDERING_SWEEPS; sweep++) {
    const [side, order] = sweep % 2 ? ["left", columns] : ["right", columns.toReversed()];
    for (const column of order) {
      column.sort((a, b) => meanHeight(a[side], a) - meanHeight(b[side], b));
      stack(column, column.map(() => 0), gap);
    }
  }
  for (let sweep = 0; sweep < SETTLING_SWEEPS; sweep++) {
    for (const column of columns) stack(column, column.map((box) => meanHeight([...box.left, ...box.right], box)), gap);
  }
}

const meanHeight = (boxes, otherwise) =>
  boxes.length ? boxes.reduce((sum, box) => sum + box.y, 0) / boxes.length : otherwise.y;

/**
 * Place boxes in order, as near their target heights (`wishes`) as possible without overlap (pool
 * adjacent violators).
 */
function stack(boxes, wishes, gap) {
  const pools = [];
  let taken = 0;
  boxes.forEach((box, index) => {
    box.y = taken + box.height / 2;
    taken += box.height + gap;
    let pool = { boxes: [box], shift: wishes[index] - box.y };
    while (pools.length && pools.at(-1).shift > pool.shift) pool = pooled(pools.pop(), pool);
    pools.push(pool);
  });
  for (const pool of pools) for (const box of pool.boxes) box.y = Math.round(box.y + pool.shift);
}

function pooled(a, b) {
  const boxes = [...a.boxes, ...b.boxes];
  return { boxes, shift: (a.shift * a.boxes.length + b.shift * b.boxes.length) / boxes.length };
}
