// The URL hash, called the address, holds a view's whole state: `#/<view>?<parameters>`.

export const current = () => parsed(location.hash);

export function parsed(address) {
  const [, name, query] = address.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { name: name || "search", params: new URLSearchParams(query) };
}

/**
 * Return a copy of `params` with these values set. A list becomes a repeated parameter, and an empty
 * value removes it.
 */
export function withValues(values, params = "") {
  const result = new URLSearchParams(params);
  for (const [name, value] of Object.entries(values)) {
    result.delete(name);
    for (const one of [value].flat()) if (one) result.append(name, one);
  }
  return result;
}

export function addressOf(name, values, params) {
  const query = String(withValues(values, params));
  return `#/${name}${query && "?"}${query}`;
}

export const memoryAddress = (id) => addressOf("memory", { id });

/** Return the current address with some values changed. */
export function changed(values) {
  const { name, params } = current();
  return addressOf(name, values, params);
}

/**
 * Navigate to `changed(values)`, and reload the view even if the address is the same. `replace` adds
 * no history entry.
 */
export function change(values, { replace = false } = {}) {
  const address = changed(values);
  if (replace || address === location.hash) history.replaceState(history.state, "", address);
  else history.pushState(null, "", address);
  dispatchEvent(new Event("changedinplace"));
}

export function onChange(listener) {
  addEventListener("hashchange", () => listener({ inPlace: false }));
  addEventListener("changedinplace", () => listener({ inPlace: true }));
}
