// A textarea turns every line end into LF. This puts the stored ones back.

const LINE_END = /\r\n?|\n/g;

/** Give each line of `text` the end that it has in `stored`. A new line ends as the line in its place, or before it, does. */
export function withLineEnds(text, stored) {
  if (!stored?.includes("\r")) return text;
  const [ends, old, lines] = [stored.match(LINE_END), stored.split(LINE_END), text.split("\n")];
  const places = placesIn(old, lines, text);
  let place = -1;
  const ended = lines.slice(0, -1).map((line, at) => {
    place = places[at] ?? place + 1;
    return line + (ends[place] ?? ends.at(-1));
  });
  // A CR and then an empty line's LF would read as one line end.
  return ended.map((line, at) => (line.endsWith("\r") && ended[at + 1] === "\n" ? `${line}\n` : line)).join("") + lines.at(-1);
}

/** Return the index in `old` of each of `lines` that was there. */
function placesIn(old, lines, text) {
  const whole = old.join("\n");
  const excerptAt = whole.indexOf(text);
  if (excerptAt >= 0) return [whole.slice(0, excerptAt).split("\n").length - 1];

  const places = [];
  let [start, oldEnd, end] = [0, old.length, lines.length];
  for (; start < oldEnd && start < end && old[start] === lines[start]; start++) places[start] = start;
  while (oldEnd > start && end > start && old[oldEnd - 1] === lines[end - 1]) places[--end] = --oldEnd;
  const unused = Map.groupBy([...old.keys()].slice(start, oldEnd).reverse(), (at) => old[at]);
  for (let at = start; at < end; at++) places[at] = unused.get(lines[at])?.pop();
  return places;
}
