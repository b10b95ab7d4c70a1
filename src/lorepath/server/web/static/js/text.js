// Renders a memory's text from the server's Markdown tree, and highlights search words.

import { addressOf } from "./address.js";
import { h } from "./dom.js";

const TAGS = new Set("a blockquote br code em h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(" "));
const MOST_WORDS = 32;
const WORD = /([\p{L}\p{M}\p{N}]+(?:\+\+|#)?)/u;
const HAS_NO_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

const folded = (word) => word.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("ß", "ss");
const wordsOf = (text) => text.split(WORD).filter((_, index) => index % 2);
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
  const [tag, { href, memory, heading, start, align, title }, ...children] = node;
  const outside = href && { href, rel: "noopener noreferrer", target: "_blank" };
  const inside = memory && { href: addressOf("memory", { id: memory, heading }) };
  const attributes = { start, title, "data-align": align, dir: tag === "p" && "auto", ...inside, ...outside };
  return h(TAGS.has(tag) ? tag : "span", attributes, children.map((child) => rendered(child, mark)));
}

/** Find the heading that a link refers to, by its text or its slug. */
export function findHeading(content, name) {
  const form = (text) => folded(wordsOf(text).join(""));
  return name && [...content.querySelectorAll(".content :is(h2, h3, h4, h5, h6)")].find((heading) => form(heading.textContent) === form(name));
}
