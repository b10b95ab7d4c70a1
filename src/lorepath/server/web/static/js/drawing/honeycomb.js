// Places a few joined things on a staggered grid, so that none overlap and strongly joined ones are neighbours.

// A line that would pass through another thing costs as much as this many cells of length.
const CROSSING_COST = 2;

/**
 * Return a point for each of `count` things. `joins` are `{ends: [index, index], weight}`, and the grid has at most
 * `columns` cells of `width` by `height` in a row. The same input gives the same points.
 */
export function placeOnGrid(count, joins, { columns, width, height }) {
  const cells = cellsFor(count, columns);
  const starts = cells.map((_, turn) => improved([...cells.slice(turn), ...cells.slice(0, turn)], joins));
  const best = starts.reduce((one, other) => (other.cost < one.cost - 1e-9 ? other : one));
  return best.cells.map(({ x, y }) => ({ x: x * width, y: y * height }));
}

/** Return the `count` cells nearest to the middle of a grid whose rows are long and short in turn. */
function cellsFor(count, mostColumns) {
  const columns = count > 4 ? mostColumns : 2;
  const startsShort = count > 5 || count === 4;
  const cells = [];
  let rows = 0;
  for (; cells.length < count; rows++) {
    const length = columns - ((rows + Number(startsShort)) % 2);
    for (let at = 0; at < length; at++) cells.push({ x: at - (length - 1) / 2, y: rows });
  }
  const middle = { x: 0, y: (rows - 1) / 2 };
  return cells.sort((a, b) => distance(a, middle) - distance(b, middle)).slice(0, count);
}

/** Swap pairs of cells for as long as that lowers the cost. */
function improved(cells, joins) {
  let cost = costOf(cells, joins);
  for (let before = Infinity; cost < before; ) {
    before = cost;
    for (let a = 0; a < cells.length; a++) {
      for (let b = 0; b < a; b++) {
        const swapped = cells.with(a, cells[b]).with(b, cells[a]);
        const itsCost = costOf(swapped, joins);
        if (itsCost < cost - 1e-9) [cells, cost] = [swapped, itsCost];
      }
    }
  }
  return { cells, cost };
}

function costOf(cells, joins) {
  let cost = 0;
  for (const { ends, weight } of joins) {
    const [from, to] = [cells[ends[0]], cells[ends[1]]];
    const length = distance(from, to);
    const isBlocked = length > 1.5 && cells.some((cell) => cell !== from && cell !== to && distance(from, cell) + distance(cell, to) < length + 0.01);
    cost += weight * (length + (isBlocked ? CROSSING_COST : 0));
  }
  return cost;
}

// With rows this far apart, a cell's six neighbours are all at distance 1.
const distance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + 0.75 * (a.y - b.y) ** 2);
