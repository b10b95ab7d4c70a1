// Renders a memory's text from the server's Markdown tree, and highlights search words.

import { addressOf } from "./address.js";
import { h } from "./dom.js";

const TAGS = new Set("a blockquote br code em h2 h3 h4 h5 h6 hr li mark ol p pre s small span strong sup table tbody td th thead tr ul".split(" "));
const HEADINGS = ":is(h2, h3, h4, h5, h6)";
const LONG_TEXT = { headings: 3, characters: 2000 };
const MOST_WORDS = 32;
const WORD = /([\p{L}\p{M}\p{N}]+(?:\+\+|#)?)/u;
const HAS_NO_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

const folded = (word) => word.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("ß", "ss");
const wordsOf = (text) => text.split(WORD).filter((_, index) => index % 2);
const formOf = (text) => folded(wordsOf(text).join(""));
const markOdd = (parts) => parts.map((part, index) => (index % 2 ? h("mark", {}, part) : part));

/** Return a function that highlights the query's words in a text, and words with one of the stems in `sought`. */
export function marker(query, sought) {
  const words = [...wordsOf(query ?? ""), ...sought.flatMap(wordsOf).filter((stem) => stem.length > 1)].slice(0, MOST_WORDS);
  if (!words.length) return (text) => text;
  const stems = words.filter((word) => !HAS_NO_SPACES.test(word)).map(folded);
  const runs = words.filter((word) => HAS_NO_SPACES.test(word));
  // A short stem would be found inside many other words.
  const fits = (word, stem) => word === stem || (stem.length > 3 ? word.includes(stem) : stem.length > 1 && word.startsWith(stem));
  const inWord = new RegExp(`(${[...runs, ...stems].join("|").replaceAll("+", "\\+")})`, "iu");
  const markWord = (word) => {
    if (HAS_NO_SPACES.test(word)) return markOdd(word.split(inWord));
    const form = folded(word);
    return stems.some((stem) => fits(form, stem)) ? h("mark", {}, word) : word;
  };
  return (text) => joined(text.split(WORD).flatMap((part, index) => (index % 2 ? markWord(part) : part)));
}

/** Join adjacent strings, to avoid one text node per word. */
function joined(parts) {
  const result = [""];
  for (const part of parts) {
    if (typeof part === "string") result.push(result.pop() + part);
    else result.push(part, "");
  }
  return result;
}

export function rendered(node, mark) {
  if (typeof node === "string") return mark(node);
  const [tag, { href, memory, heading, start, align, title, kind, callout, fold, marker: sign, place }, ...children] = node;
  const outside = href && { href, rel: "noopener noreferrer", target: "_blank" };
  const inside = memory && linkTo(memory, heading);
  const data = { "data-align": align, "data-callout": callout, "data-marker": sign, "data-place": place };
  const isTarget = place || /^h\d$/.test(tag);
  const attributes = { start, title, class: kind, dir: tag === "p" && "auto", tabindex: isTarget && -1, ...data, ...inside, ...outside };
  const content = children.map((child) => rendered(child, mark));
  return fold ? foldable(attributes, content, fold === "+") : h(TAGS.has(tag) ? tag : "span", attributes, content);
}

/** Build a callout that folds under its title, which starts its first paragraph. A searched word opens it. */
function foldable(attributes, [first, ...rest], isOpen) {
  const title = first.querySelector(".callout-title");
  if (title.nextSibling?.nodeName === "BR") title.nextSibling.remove();
  const element = h("details", attributes, h("summary", {}, title), first.textContent.trim() && first, rest);
  element.open = isOpen || Boolean(element.querySelector(":scope > :not(summary) mark:not(.highlight)"));
  return element;
}

/** Open the folded callouts that hide an element. */
export function unfold(element) {
  for (let around = element; (around = around.parentElement?.closest("details.callout")); ) around.open = true;
}

/** Return the attributes of a link to a memory, or to a place in its text. */
function linkTo(id, heading) {
  const href = addressOf("memory", { id, heading });
  // A link to the current address is no navigation, so the router would not scroll.
  const returnToPlace = () => {
    const place = href === location.hash && findPlace(document, heading);
    if (!place) return;
    unfold(place);
    place.scrollIntoView({ block: "center" });
    place.focus({ preventScroll: true });
  };
  return heading ? { href, click: returnToPlace } : { href };
}

/** Return a unique name for each heading: its text, with -1, -2 and so on after a repeated one. */
function namesOf(headings) {
  const counts = new Map();
  return headings.map(({ textContent }) => {
    const text = textContent.trim();
    const count = counts.get(text) ?? 0;
    counts.set(text, count + 1);
    return count ? `${text}-${count}` : text;
  });
}

/** Find what a link refers to: a block or a footnote by its id, or a heading by its text or its slug. */
export function findPlace(within, name) {
  if (!name) return null;
  const marked = [...within.querySelectorAll(".content [data-place]")].find(({ dataset }) => dataset.place.toLowerCase() === name.toLowerCase());
  if (marked) return marked;
  const headings = [...within.querySelectorAll(`.content ${HEADINGS}`)];
  const names = namesOf(headings);
  const path = name.split("#").filter(Boolean);
  const named = headings[names.indexOf(name)] ?? headings[names.map(formOf).indexOf(formOf(name))];
  if (named || path.length < 2) return named;
  return headingAt(headings, path.map(formOf)) ?? findPlace(within, path.at(-1));
}

/** Find the heading that a path such as `Part#Steps` ends at: each of its headings is under the one before. */
function headingAt(headings, path) {
  let above = [];
  return headings.find((heading) => {
    above = [...above.filter(({ tagName }) => tagName < heading.tagName), heading];
    const matched = above.slice(0, -1).reduce((count, { textContent }) => count + (formOf(textContent) === path[count]), 0);
    return matched >= path.length - 1 && formOf(heading.textContent) === path.at(-1);
  });
}

/** Return the table of contents of a memory's rendered text, if it is long enough to need one. */
export function contents(id, content) {
  const headings = [...content.querySelectorAll(`:scope > ${HEADINGS}, :scope > ul > li > ${HEADINGS}`)];
  if (headings.length < LONG_TEXT.headings || content.textContent.length < LONG_TEXT.characters) return null;
  const all = [...content.querySelectorAll(HEADINGS)];
  const names = new Map(namesOf(all).map((name, index) => [all[index], name]));
  const levels = [...new Set(headings.map(({ tagName }) => tagName))].sort();
  const row = (heading) => h("li", { "data-depth": levels.indexOf(heading.tagName) }, h("a", { dir: "auto", ...linkTo(id, names.get(heading)) }, heading.textContent));
  return h("nav", { class: "contents", "aria-label": "Contents" }, h("p", {}, "Contents"), h("ol", {}, headings.map(row)));
}
