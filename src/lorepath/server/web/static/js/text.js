// A memory's text, from the tree that the server makes of its Markdown, with the words that were searched for.

import { memoryAddress } from "./address.js";
import { h } from "./dom.js";

const TAGS = new Set("a blockquote br code em h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(" "));
const MOST_WORDS = 32;

/** A function that highlights in a text the query's words, and the stems that the server has `sought`. */
export function marker(query, sought) {
  const typed = query?.match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  const stems = sought.filter((stem) => /^[\p{L}\p{N}]{3,}$/u.test(stem));
  const words = [...typed, ...stems].slice(0, MOST_WORDS).sort((a, b) => b.length - a.length);
  if (!words.length) return (text) => text;
  // A short word would be found inside many others. A stem is shown with its ending.
  const patterns = words.map((word) => (/^[a-z]{2,3}$/i.test(word) ? `\\b${word}` : word) + (typed.includes(word) ? "" : "[a-z]*"));
  const pattern = new RegExp(`(${patterns.join("|")})`, "iu");
  return (text) => text.split(pattern).map((part, index) => (index % 2 ? h("mark", {}, part) : part));
}

export function rendered(node, mark) {
  if (typeof node === "string") return mark(node);
  const [tag, { href, memory, start, align, title }, ...children] = node;
  const outside = href && { href, rel: "noopener noreferrer", target: "_blank" };
  const attributes = { start, title, "data-align": align, dir: tag === "p" && "auto", href: memory && memoryAddress(memory), ...outside };
  return h(TAGS.has(tag) ? tag : "span", attributes, children.map((child) => rendered(child, mark)));
}
