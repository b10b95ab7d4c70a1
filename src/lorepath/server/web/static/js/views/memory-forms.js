// Manages the form that is open on a memory. A form with unsaved input survives navigating away and back.

import { change } from "../address.js";
import { editForm } from "../forms/edit.js";
import { linkForm, mergeForm, redactForm } from "../forms/others.js";
import { store } from "../store.js";

const FORMS = new Map([["edit", editForm], ["link", linkForm], ["merge", mergeForm], ["redact", redactForm]]);
// The open forms and drafts, keyed by "<kind> <memory id>".
const forms = new Map();

addEventListener("beforeunload", (event) => {
  if ([...forms].some(([name, form]) => name.startsWith("edit ") && form.matches(".typed"))) event.preventDefault();
});

/**
 * Show a form. `id` is the memory that the user opened. After a merge, `memory` is the survivor, and a
 * draft must not move to it.
 */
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
