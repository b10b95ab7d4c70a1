// The key that lets this tab write. It comes in the address that `lorepath view` prints, and leaves it at once,
// so that an address that is shared has none. Unlike a cookie, this storage is not open to other ports.

import { keep, recalled } from "./storage.js";

const NAME = "lorepath-key";
const given = new URLSearchParams(location.search).get("key");

if (given) {
  keep("sessionStorage", NAME, given);
  history.replaceState(history.state, "", location.href.replace(location.search, ""));
}

/** Behind a token there is no key, and the header only shows that the request is this page's own. */
export const keyHeader = { "Lorepath-Key": encodeURIComponent(given ?? recalled("sessionStorage", NAME) ?? "none") };
