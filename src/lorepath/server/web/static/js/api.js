// Asking the server. An aborted question always throws, so a stale answer can't reach the page.

import { withValues } from "./address.js";
import { keyHeader } from "./key.js";

// A server limits the length of a request's first line.
const IDS_PER_REQUEST = 100;

export class Refusal extends Error {
  /** `status` is 0 when the server did not answer. `cycle` has the ids of one that a link would have closed. */
  constructor(message, status, cycle = null) {
    super(message);
    Object.assign(this, { status, cycle });
  }
}

export const ask = (route, values = {}, signal = undefined, params = "") => request(`${route}?${withValues(values, params)}`, { signal });

export const send = (action, values) => request(`do/${action}`, { method: "POST", body: JSON.stringify(values) });

async function request(route, options) {
  // Built from the origin, since `fetch` refuses a base address that holds a password.
  const url = new URL(`api/${route}`, location.origin + location.pathname);
  const response = await fetch(url, { headers: keyHeader, ...options }).catch(() => null);
  const body = await response?.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (!response) throw new Refusal("The server has stopped, or can't be reached. Start it with `lorepath view`.", 0);
  if (response.status === 401) throw new Refusal("Reload the page, and give the server's token as the password.", 401);
  if (response.ok && body) return body;
  throw new Refusal(body?.error ?? `The server answered with status ${response.status}.`, response.status, body?.cycle);
}

/** What is drawn of each of these memories, by id. With `beside`, each has its `relations` to that one. */
export async function glance(ids, signal, beside = "") {
  const wanted = [...new Set(ids)].filter(Boolean);
  const requests = [];
  while (wanted.length) requests.push(ask("glance", { id: wanted.splice(0, IDS_PER_REQUEST), beside }, signal));
  const pages = await Promise.all(requests);
  return new Map(pages.flatMap((page) => page.results).map((memory) => [memory.id, memory]));
}

/** For the names in an address, each of which may be missing, or a title. One that is no id stands for itself. */
export async function glanceAtNames(names, signal) {
  const known = await glance(names, signal);
  return names.map((name) => (name ? (known.get(name) ?? { id: name, title: name, isUnknown: true }) : null));
}
