// Unsaved edits, kept in localStorage so that they outlast a reload and a restart. A draft is filed under its store and
// author, and has its memory's seal, which a redaction or a purge breaks.

import { addressOf, current } from "./address.js";
import { ask } from "./api.js";
import { h } from "./dom.js";
import { keep, keysIn, recalled } from "./storage.js";
import { store } from "./store.js";
import { tell } from "./writing.js";

const PREFIX = "lorepath-draft ";
// Another store's drafts can't be checked from here, so all drafts expire.
const LIFETIME_MS = 7 * 24 * 3600 * 1000;

const nameOf = (id) => `${PREFIX}${store.draft_owner} ${id}`;
const draftNames = () => keysIn("localStorage").filter((name) => name.startsWith(PREFIX));

function read(name) {
  try {
    const draft = JSON.parse(recalled("localStorage", name));
    return Date.now() - draft.at < LIFETIME_MS ? draft : null;
  } catch {
    return null;
  }
}

const ownDrafts = () => draftNames().map(read).filter((draft) => draft?.owner === store.draft_owner);

export const hasDraft = (id) => Boolean(read(nameOf(id)));

/** Return `{typed, base}`: the changed fields' texts, and the stored values that they started from. */
export function draftOf({ id, seal }) {
  const draft = read(nameOf(id));
  return draft?.seal === seal ? draft : null;
}

export const dropDraft = (id) => keep("localStorage", nameOf(id), null);

/** Keep a draft in place of the last one. Return false if it can't be kept, or has one of the memory's secrets. */
export function keepDraft({ id, seal, secrets }, typed, base) {
  dropDraft(id);
  if (!Object.keys(typed).length) return true;
  const text = JSON.stringify({ owner: store.draft_owner, id, seal, at: Date.now(), typed, base });
  return !secrets.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1))) && keep("localStorage", nameOf(id), text);
}

/** Remove the drafts that have expired, and those whose memory has been redacted or purged. */
export async function dropErasedDrafts() {
  for (const name of draftNames()) if (!read(name)) keep("localStorage", name, null);
  await Promise.all(ownDrafts().map(async (draft) => (await isErased(draft)) && dropDraft(draft.id)));
}

export const isErased = async ({ id, seal }) => (await ask("seal", { id })).seal !== seal;

/** Point to the latest draft, since a restart opens a new tab on Search. */
export function mentionDraft() {
  const [latest] = ownDrafts().sort((a, b) => b.at - a.at);
  if (!latest || !store.may_write || current().name === "memory") return;
  tell("You have an unsaved edit.", null, h("a", { class: "button", href: addressOf("memory", { id: latest.id, do: "edit" }) }, "Open the draft"));
}
