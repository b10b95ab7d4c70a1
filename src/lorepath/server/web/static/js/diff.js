// Text diffs: showing a revision's diff with changed words highlighted, and merging two edits of one text.

import { h } from "./dom.js";

// The limit on the size of the comparison table: time and memory grow with the product of the two word counts.
const MOST_PAIRS = 1_000_000;

export function diffOf(text) {
  // A run of removed lines with the run of added ones that follows it, or any other line.
  const parts = [...`${text}\n`.matchAll(/((?:-[^\n]*\n)+)((?:\+[^\n]*\n)+)|([^\n]*)\n/g)];
  return h("div", { class: "diff" }, parts.map(([, removed, added, line]) => (removed ? replacement(removed, added) : plainLine(line))));
}

function plainLine(line) {
  if (line.startsWith("@@")) return h("div", { class: "quiet" }, line.replaceAll("@@", "").trim() || "⋯");
  return h({ "+": "ins", "-": "del" }[line[0]] ?? "div", { dir: "auto" }, line.slice(1) || " ");
}

function replacement(removed, added) {
  const [old, fresh] = compared(...[removed, added].map((run) => run.slice(1, -1).replace(/\n./g, "\n")));
  return [h("del", { dir: "auto" }, old), h("ins", { dir: "auto" }, fresh)];
}

/** Return both texts, each with the words highlighted that the other lacks. */
export function compared(...texts) {
  const words = texts.map((text) => text.match(/[\p{L}\p{N}_]+(?:\.\d+)*|[^]/gu) ?? []);
  return inCommon(...words).map((kept, side) => marked(words[side], kept));
}

/** Merge two edits of `base` line by line. If both changed a line, both versions are kept. */
export function combined(base, ...edits) {
  const sides = edits.map((text) => text.split("\n"));
  const shared = inCommon(...sides).map((places) => [...places].sort((a, b) => a - b));
  // A line of the base that only one side still has was changed or removed by the other.
  const unchanged = sides.map((lines) => inCommon(base.split("\n"), lines)[1]);
  const newBefore = (nth, side) => {
    const start = (shared[side][nth - 1] ?? -1) + 1;
    return sides[side].slice(start, shared[side][nth]).filter((_, at) => !unchanged[side].has(start + at));
  };
  const stretch = (place, nth) => [...newBefore(nth, 0), ...newBefore(nth, 1), ...sides[0].slice(place, place + 1)];
  return [...shared[0], sides[0].length].flatMap(stretch).join("\n");
}

function marked(words, kept) {
  const runs = [];
  words.forEach((word, index) => {
    if (runs.at(-1)?.isKept === kept.has(index)) runs.at(-1).text += word;
    else runs.push({ isKept: kept.has(index), text: word });
  });
  return runs.length ? runs.map(({ isKept, text }) => (isKept ? text : h("mark", {}, text))) : " ";
}

/**
 * Return each list's indexes of a longest common subsequence. For long lists, only the common prefix
 * and suffix are found.
 */
function inCommon(a, b) {
  const [inA, inB] = [new Set(), new Set()];
  const keep = (i, j) => [inA.add(i), inB.add(j)];
  let [start, endA, endB] = [0, a.length, b.length];
  for (; start < endA && start < endB && a[start] === b[start]; start++) keep(start, start);
  while (endA > start && endB > start && a[endA - 1] === b[endB - 1]) keep(--endA, --endB);
  const [rows, columns] = [endA - start, endB - start];
  if (rows * columns > MOST_PAIRS) return [inA, inB];

  const longest = Array.from({ length: rows + 1 }, () => new Uint16Array(columns + 1));
  const isEqual = (i, j) => a[start + i] === b[start + j];
  for (let i = rows - 1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      longest[i][j] = isEqual(i, j) ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let [i, j] = [0, 0]; i < rows && j < columns; ) {
    if (isEqual(i, j)) keep(start + i++, start + j++);
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return [inA, inB];
}
