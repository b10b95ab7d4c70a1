// The key that lets this browser read and write. It arrives in the URL that `lorepath view` prints, and is removed at
// once so that shared links don't contain it. It is kept in localStorage, which unlike a cookie is private to this port.

import { keep, recalled } from "./storage.js";

const NAME = "lorepath-key";
let given = new URLSearchParams(location.search).get("key");

if (given) history.replaceState(history.state, "", location.href.replace(location.search, ""));

/** Like `fetch`, with the key. One from the URL is saved only once it works, so an old link can't lock other tabs out. */
export async function fetchWithKey(url, options) {
  const send = (key) => fetch(url, { headers: { [NAME]: encodeURIComponent(key) }, ...options });
  const key = given;
  if (key) {
    const response = await send(key);
    if (response.ok) keep("localStorage", NAME, key);
    if (response.status !== 403) return response;
    given = null;
  }
  // With token authentication there is no key, and the header only proves that the request comes from this page.
  return send(recalled("localStorage", NAME) ?? "none");
}

/** Call `listener` when another tab saves a new key, until `signal` aborts. */
export const onNewKey = (listener, signal) => addEventListener("storage", (event) => event.key === NAME && listener(), { signal });
