// The form that is open on a memory. One that has been typed in outlasts the view, so that it is there on coming back.

import { change } from "../address.js";
import { editForm } from "../forms/edit.js";
import { linkForm, mergeForm, redactForm } from "../forms/others.js";
import { store } from "../store.js";

const FORMS = new Map([["edit", editForm], ["link", linkForm], ["merge", mergeForm], ["redact", redactForm]]);
// By kind and id.
const forms = new Map();

addEventListener("beforeunload", (event) => {
  if ([...forms].some(([name, form]) => name.startsWith("edit ") && form.matches(".typed"))) event.preventDefault();
});

/** `id` is the one that the reader came for. After a merge `memory` is another, and an open form must not become that one's. */
export function showForm(region, kind, id, memory) {
  const name = `${kind} ${id}`;
  for (const [other, form] of forms) {
    const staysOpen = other === name && region.contains(form);
    if (!staysOpen && !form.matches(".typed")) forms.delete(other);
  }
  const close = () => {
    const isShown = forms.get(name)?.isConnected;
    forms.delete(name);
    if (!isShown) return;
    document.querySelector(`[data-key=${kind}]`)?.focus();
    change({ do: "" }, { replace: true });
  };
  const isPossible = store.may_write && FORMS.has(kind) && (!memory.is_mirrored || kind === "link");
  if (isPossible && !forms.has(name)) forms.set(name, FORMS.get(kind)(memory, close));
  const form = forms.get(name);
  region.hidden = !form;
  if (form === region.firstChild) return;
  region.replaceChildren(form ?? "");
  form?.querySelector("input, textarea").focus();
}
