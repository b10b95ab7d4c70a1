// Draws the overview's map: a circle for each theme, sized by its members, and a line between themes that are linked.
// A line is labelled with its bridge wherever there is room.

import { memoryAddress } from "../address.js";
import { s } from "../dom.js";
import { counted, number } from "../format.js";
import { placeOnGrid } from "./honeycomb.js";
import { measureLabel, picture, pill } from "./shapes.js";
import { drawable, FONTS, ifCut, widthOf, wrap } from "./text.js";

const WIDE = { columns: 4, width: 196, height: 156, nameWidth: 150, nameLines: 2, radius: 40 };
const ROOMY = { columns: 3, width: 264, height: 184, nameWidth: 190, nameLines: 2, radius: 52 };
const NARROW = { columns: 3, width: 118, height: 132, nameWidth: 108, nameLines: 3, radius: 30 };
const MOST_ROOMY = 7;
const SMALLEST_RADIUS = 13;
const LINE = 16;
const COLOURS = 12;
// Each theme's strongest joins are drawn in full. The rest are faint, or a well-linked store would be a tangle.
const STRONG_PER_THEME = 2;
// Where a label may go, as fractions of its line, best first.
const LABEL_PLACES = [0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74];

/** A theme that is not on the map has no colour. */
export const colourOf = (themeNumber) => (themeNumber <= COLOURS ? themeNumber - 1 : null);

/** `open` is the number of the open theme, if any, and `addressOf(theme)` is where a click on a theme leads. */
export function drawMap({ themes, joins }, { isNarrow, open, addressOf }) {
  const grid = (isNarrow && NARROW) || (themes.length > MOST_ROOMY ? WIDE : ROOMY);
  const edges = edgesOf(themes, joins);
  const points = placeOnGrid(themes.length, edges, grid);
  const largest = Math.max(...themes.map((theme) => theme.size));
  const nodes = themes.map((theme, index) => measured(theme, points[index], largest, grid));
  const boxes = nodes.flatMap((node) => [node.disc, node.name]);
  const isOpenHere = themes.some((theme) => theme.number === open);
  for (const edge of edges) {
    edge.curve = curveBetween(...edge.ends.map((index) => points[index]), points);
    if (isOpenHere) edge.isStrong = edge.join.theme_numbers.includes(open);
  }
  const labels = labelsOf(edges.filter((edge) => edge.isStrong), boxes);
  return picture(
    [...boxes, ...labels],
    edges.toReversed().map(joinLine),
    nodes.map((node) => themeCircle(node, node.theme.number === open, addressOf(node.theme))),
    labels.map(bridgeLabel),
  );
}

/** Return an edge for each join, strongest first. */
function edgesOf(themes, joins) {
  const most = Math.max(...joins.map((join) => join.links));
  const seen = themes.map(() => 0);
  return joins
    .toSorted((a, b) => b.links - a.links)
    .map((join) => {
      const ends = join.theme_numbers.map((wanted) => themes.findIndex((theme) => theme.number === wanted));
      const isStrong = Math.min(...ends.map((index) => ++seen[index])) <= STRONG_PER_THEME;
      const share = Math.sqrt(join.links / most);
      return { join, ends, isStrong, share, weight: isStrong ? 1 + share : share / 4, names: ends.map((index) => themes[index].name) };
    });
}

function measured(theme, { x, y }, largest, grid) {
  const radius = Math.max(SMALLEST_RADIUS, grid.radius * Math.sqrt(theme.size / largest));
  const lines = wrap(theme.name, FONTS.title, grid.nameWidth, grid.nameLines);
  const [width, height] = [Math.max(...lines.map((line) => widthOf(line, FONTS.title))) + 8, lines.length * LINE + 4];
  return { theme, lines, radius, disc: { x, y, width: 2 * radius, height: 2 * radius }, name: { x, y: y + radius + 3 + height / 2, width, height } };
}

/** Return a quadratic curve as `[from, control, to]`. It bends far enough to miss a theme that is in the way. */
function curveBetween(from, to, points) {
  const [across, down] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(across, down);
  const bent = (by) => [from, { x: (from.x + to.x) / 2 - (down * by) / length, y: (from.y + to.y) / 2 + (across * by) / length }, to];
  const others = points.filter((point) => point !== from && point !== to);
  const clearance = (curve) => Math.min(56, ...others.flatMap((point) => LABEL_PLACES.map((at) => gap(pointOn(curve, at), point))));
  // Bend towards the middle first, so that the line stays inside the picture.
  const inwards = (from.x + to.x) * down > 0 ? 1 : -1;
  return [14, 60, -60, 120, -120].map((by) => bent(by * inwards)).reduce((best, curve) => (clearance(curve) > clearance(best) ? curve : best));
}

const gap = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

function pointOn([from, control, to], at) {
  const along = (axis) => (1 - at) ** 2 * from[axis] + 2 * at * (1 - at) * control[axis] + at ** 2 * to[axis];
  return { x: along("x"), y: along("y") };
}

/** Return a label for each edge that has room for one, clear of `boxes` and of the other labels. */
function labelsOf(edges, boxes) {
  const labels = [];
  for (const edge of edges) {
    const size = measureLabel(edge.join.bridge.title);
    const places = LABEL_PLACES.map((at) => ({ ...size, ...pointOn(edge.curve, at), edge }));
    const free = places.find((place) => ![...boxes, ...labels].some((box) => overlap(box, place)));
    if (free) labels.push(free);
  }
  return labels;
}

const overlap = (a, b) => Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2 + 2;

function joinLine({ join, names, isStrong, share, curve: [from, control, to] }) {
  return s(
    "g",
    { class: isStrong ? "link join" : "link join weak" },
    s("title", {}, drawable(`${counted(join.links, "link")} between ${names.join(" and ")}. Bridge: ${join.bridge.title}`)),
    s("path", { d: `M${from.x} ${from.y}Q${control.x} ${control.y} ${to.x} ${to.y}`, "stroke-width": (1 + 4 * share).toFixed(1) }),
  );
}

function themeCircle({ theme, lines, radius, disc, name }, isOpen, href) {
  const top = name.y - name.height / 2;
  return s(
    "a",
    {
      class: "theme",
      href,
      "aria-label": `${drawable(theme.name)}, ${counted(theme.size, "memory", "memories")}`,
      "aria-current": isOpen && "true",
      "data-key": `map theme ${theme.number}`,
      "data-colour": colourOf(theme.number),
      "data-whole": ifCut(theme.name, lines),
    },
    s("rect", { x: name.x - name.width / 2, y: top, width: name.width, height: name.height, rx: 6 }),
    s("circle", { cx: disc.x, cy: disc.y, r: radius }),
    s("text", { class: "size", x: disc.x, y: disc.y + 4 }, number(theme.size)),
    lines.map((line, row) => s("text", { class: "title", x: name.x, y: top + 14 + row * LINE }, line)),
  );
}

function bridgeLabel(label) {
  const { join, names } = label.edge;
  const described = drawable(`${join.bridge.title}, the bridge between ${names.join(" and ")}`);
  return s("a", { href: memoryAddress(join.bridge.id), "aria-label": described, "data-key": `map bridge ${join.theme_numbers}`, "data-whole": label.whole }, pill(label, "bridge"));
}
