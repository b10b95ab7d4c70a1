// The key that lets this tab write. It arrives in the URL that `lorepath view` prints, and is removed at once so that
// shared links don't contain it. It is kept in sessionStorage, which unlike a cookie is private to this port.

import { keep, recalled } from "./storage.js";

const NAME = "lorepath-key";
const given = new URLSearchParams(location.search).get("key");

if (given) {
  keep("sessionStorage", NAME, given);
  history.replaceState(history.state, "", location.href.replace(location.search, ""));
}

/** With token authentication there is no key, and the header only proves that the request comes from this page. */
export const keyHeader = { "Lorepath-Key": encodeURIComponent(given ?? recalled("sessionStorage", NAME) ?? "none") };
