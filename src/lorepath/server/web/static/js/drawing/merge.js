// Merging paths into one acyclic graph that reads from left to right.
//
// Paths share a node wherever they can. It is drawn a second time only if sharing it would turn a hop
// backwards, or make the drawing more columns wide than its longest path needs.

/** Nodes are `{id, name, column}` and edges `{from, to, relation}`. Both list the `paths` that use them. */
export function mergePaths(paths) {
  const longest = Math.max(...paths.map((path) => path.distance));
  const nodes = [];
  const edges = [];
  const add = (node) => nodes[nodes.push({ ...node, before: [], after: [], paths: new Set() }) - 1];

  paths.forEach(({ hops }, index) => {
    let previous = null;
    hops.forEach(({ node, relation }, step) => {
      const left = hops.length - 1 - step;
      const usable = (other) => other.id === node.id && (!previous || canFollow(previous, other, left, longest));
      const next = nodes.find(usable) ?? add(node);
      next.paths.add(index);
      if (previous) join(edges, previous, next, relation).paths.add(index);
      previous = next;
    });
  });
  const column = chainLength("before");
  for (const node of nodes) node.column = column(node);
  return { nodes, edges };
}

function join(edges, from, to, relation) {
  const known = edges.find((edge) => edge.from === from && edge.to === to);
  if (known) return known;
  from.after.push(to);
  to.before.push(from);
  return edges[edges.push({ from, to, relation, paths: new Set() }) - 1];
}

function canFollow(previous, node, hopsLeft, longest) {
  const [behind, ahead] = [chainLength("before"), chainLength("after")];
  const column = Math.max(behind(previous) + 1, behind(node));
  return column + Math.max(ahead(node), hopsLeft) <= longest && !reaches(node, previous);
}

/** Return a memoized function for the longest chain of edges on one side of a node. No chain exceeds ten edges. */
function chainLength(side) {
  const known = new Map();
  const length = (node) => {
    if (!known.has(node)) known.set(node, Math.max(-1, ...node[side].map(length)) + 1);
    return known.get(node);
  };
  return length;
}

function reaches(start, goal) {
  const seen = new Set([start]);
  for (const node of seen) node.after.forEach((next) => seen.add(next));
  return seen.has(goal);
}
