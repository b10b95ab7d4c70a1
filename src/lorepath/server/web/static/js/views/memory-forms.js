// Manages the form that is open on a memory. A form with unsaved input survives navigating away and back.

import { change, parsed } from "../address.js";
import { isErased } from "../drafts.js";
import { editForm } from "../forms/edit.js";
import { linkForm, mergeForm, redactForm } from "../forms/others.js";
import { store } from "../store.js";
import { attempt, returnWithWrites, tell } from "../writing.js";

const FORMS = new Map([["edit", editForm], ["link", linkForm], ["merge", mergeForm], ["redact", redactForm]]);
// The open forms and drafts, keyed by "<kind> <memory id>".
const forms = new Map();
// For each edit form, the owner of its draft, and the memory's id and seal when it was opened.
const opened = new WeakMap();

addEventListener("beforeunload", (event) => {
  if ([...forms].some(([name, form]) => name.startsWith("edit ") && form.matches(".typed"))) event.preventDefault();
});

/** Close the edit forms whose memory has been redacted or purged, since they may hold the erased text. */
export function closeErasedForms() {
  const check = async ([name, form]) => {
    if (!opened.has(form) || !(await isErased(opened.get(form)))) return;
    forms.delete(name);
    form.remove();
    if (form.matches(".typed")) tell("Your unsaved edit was discarded.", "Its memory has been redacted or purged, or has gone in a rollback.");
  };
  return Promise.all([...forms].map(check));
}

/** Make a write that deals with a row of Review, and go back there if the reader came from it. */
export async function fix(action, values) {
  const address = location.hash;
  if ((await attempt(action, values)) && location.hash === address && history.state?.from === "review") returnWithWrites();
}

/** Whether closing the edit form ends an errand from Review. One that was opened only here leaves the reader here on Cancel. */
const returnsToReview = (isSaved) => history.state?.from === "review" && (isSaved || parsed(history.state.firstAddress).params.has("do"));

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
  const close = (isSaved) => {
    const isShown = forms.get(name)?.isConnected;
    forms.delete(name);
    if (!isShown) return;
    document.querySelector(`[data-key=${kind}]`)?.focus();
    change({ do: "" }, { replace: true });
    if (kind === "edit" && returnsToReview(isSaved)) returnWithWrites();
  };
  const isPossible = store.may_write && FORMS.has(kind) && (!memory.is_mirrored || kind === "link");
  if (isPossible && !forms.has(name)) {
    forms.set(name, FORMS.get(kind)(memory, close));
    if (kind === "edit") opened.set(forms.get(name), { owner: store.draft_owner, id: memory.id, seal: memory.seal });
  }
  const form = forms.get(name);
  region.hidden = !form;
  if (form === region.firstChild) return;
  region.replaceChildren(form ?? "");
  form?.querySelector("input, textarea").focus();
}
