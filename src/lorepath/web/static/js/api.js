// Asking the server. An aborted question always throws, so a stale answer can't reach the page.

import { withValues } from "./address.js";

// A server limits the length of a request's first line.
const IDS_PER_REQUEST = 100;

export class Refusal extends Error {
  /** `status` is 0 when the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function ask(route, values = {}, signal = undefined, params = "") {
  // Built from the origin, since `fetch` refuses a base address that holds a password.
  const url = new URL(`api/${route}?${withValues(values, params)}`, location.origin + location.pathname);
  const response = await fetch(url, { signal }).catch(() => null);
  const body = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response) throw new Refusal("The server has stopped, or can't be reached. Start it with `lorepath view`.", 0);
  if (response.ok && body) return body;
  throw new Refusal(body?.error ?? `The server answered with status ${response.status}.`, response.status);
}

/** The type, title, trail and link count of each of these memories, by id. */
export async function glance(ids, signal) {
  const wanted = [...new Set(ids)].filter(Boolean);
  const requests = [];
  while (wanted.length) requests.push(ask("glance", { id: wanted.splice(0, IDS_PER_REQUEST) }, signal));
  const pages = await Promise.all(requests);
  return new Map(pages.flatMap((page) => page.results).map((memory) => [memory.id, memory]));
}
