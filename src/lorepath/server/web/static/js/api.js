// The API client. An aborted request always throws, so a stale response can't reach the page.

import { withValues } from "./address.js";
import { fetchWithKey } from "./key.js";

// Ids are sent in batches, because servers limit the length of a URL.
const IDS_PER_REQUEST = 100;

export class Refusal extends Error {
  /**
   * `status` is 0 if the server did not respond. `cycle` has the memory ids of the cycle that a link
   * would have closed. `isWarning` means that the write may be confirmed and sent again.
   */
  constructor(message, status, { cycle = null, is_warning: isWarning = false } = {}) {
    super(message);
    Object.assign(this, { status, cycle, isWarning });
  }
}

export const ask = (route, values = {}, signal = undefined, params = "") => request(`${route}?${withValues(values, params)}`, { signal });

export const send = (action, values) => request(`do/${action}`, { method: "POST", body: JSON.stringify(values) });

async function request(route, options) {
  // Built from the origin, since `fetch` rejects a base URL that contains a password.
  const url = new URL(`api/${route}`, location.origin + location.pathname);
  const response = await fetchWithKey(url, options).catch(() => null);
  const body = await response?.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (!response) throw new Refusal("The server has stopped, or can't be reached. Start it with `lorepath view`.", 0);
  if (response.status === 401) throw new Refusal("Reload the page, and give the server's token as the password.", 401);
  if (response.ok && body) return body;
  throw new Refusal(body?.error ?? `The server answered with status ${response.status}.`, response.status, body ?? {});
}

/** Fetch the card data of these memories, as a map by id. With `beside`, each has its `relations` to that memory. */
export async function glance(ids, signal, beside = "") {
  const wanted = [...new Set(ids)].filter(Boolean);
  const requests = [];
  while (wanted.length) requests.push(ask("glance", { id: wanted.splice(0, IDS_PER_REQUEST), beside }, signal));
  const pages = await Promise.all(requests);
  return new Map(pages.flatMap((page) => page.results).map((memory) => [memory.id, memory]));
}

/** Fetch a card for each name in the address. An empty name gives null, and one that is not an id gives a placeholder. */
export async function glanceAtNames(names, signal) {
  const known = await glance(names, signal);
  return names.map((name) => (name ? (known.get(name) ?? { id: name, title: name, isUnknown: true }) : null));
}
