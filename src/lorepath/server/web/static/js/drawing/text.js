// Fitting text into a drawing, which has no line breaking of its own.

const MOST_CHARACTERS = 500;
// XML can't hold control characters or half a surrogate pair, and direction overrides would garble a line.
const UNDRAWABLE = /[\s\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]+/gu;
const ruler = document.createElement("canvas").getContext("2d");
const graphemes = new Intl.Segmenter();
let family;

// The weights and sizes of drawing.css.
export const FONTS = { title: "500 13px", caption: "600 10.5px", label: "600 10px" };

export const drawable = (text) => text.slice(0, MOST_CHARACTERS).replace(UNDRAWABLE, " ").trim();

/** Return the full text if `shown` (a line or a list of lines) was truncated, and otherwise null. */
export const ifCut = (text, shown) => ([shown].flat().at(-1).endsWith("…") && !drawable(text).endsWith([shown].flat().at(-1)) ? drawable(text) : null);

export function widthOf(text, font) {
  family ??= getComputedStyle(document.body).fontFamily;
  ruler.font = `${font} ${family}`;
  return ruler.measureText(text).width;
}

/** Fit the text on one line, with an ellipsis if it is truncated. */
export function shorten(text, font, width) {
  const whole = drawable(text);
  return widthOf(whole, font) <= width ? whole : `${fitting(whole, font, width - widthOf("…", font)).trimEnd()}…`;
}

/** Wrap the text into at most `most` lines, breaking between words where possible. */
export function wrap(text, font, width, most) {
  const lines = [];
  let rest = drawable(text);
  while (lines.length < most - 1 && widthOf(rest, font) > width) {
    const start = fitting(rest, font, width);
    const line = rest[start.length] === " " ? start : (start.match(/^.{3,}[ /_-]/u)?.[0] ?? start);
    lines.push(line.trimEnd());
    rest = rest.slice(line.length).trimStart();
  }
  return [...lines, shorten(rest, font, width)];
}

function fitting(text, font, width) {
  let start = "";
  for (const { segment } of graphemes.segment(text)) {
    if (widthOf(start + segment, font) > width) break;
    start += segment;
  }
  return start;
}
