// Unsaved edits, kept in localStorage so that they outlast a reload and a restart. A draft is filed under its store,
// author and tab, and has its memory's seal, which a redaction or a purge breaks.

import { addressOf, current } from "./address.js";
import { ask } from "./api.js";
import { h } from "./dom.js";
import { keep, keysIn, recalled } from "./storage.js";
import { store } from "./store.js";
import { tell } from "./writing.js";

const PREFIX = "lorepath-draft ";
// Another store's drafts can't be checked from here, so all drafts expire.
const LIFETIME_MS = 7 * 24 * 3600 * 1000;

const TAB = recalled("sessionStorage", "lorepath-tab") ?? String(Math.random());
keep("sessionStorage", "lorepath-tab", TAB);

const nameOf = ({ owner, id, tab }) => `${PREFIX}${owner} ${tab} ${id}`;
const remove = (draft) => keep("localStorage", nameOf(draft), null);
const draftNames = () => keysIn("localStorage").filter((name) => name.startsWith(PREFIX));

function read(name) {
  try {
    const draft = JSON.parse(recalled("localStorage", name));
    return Date.now() - draft.at < LIFETIME_MS ? draft : null;
  } catch {
    return null;
  }
}

/** This store's and author's drafts: this tab's first, and then the latest. */
const ownDrafts = () =>
  draftNames()
    .map(read)
    .filter((draft) => draft?.owner === store.draft_owner)
    .sort((a, b) => (b.tab === TAB) - (a.tab === TAB) || b.at - a.at);
const draftsOf = (id) => ownDrafts().filter((draft) => draft.id === id);

export const hasDraft = (id) => draftsOf(id).length > 0;
export const dropDrafts = (id) => draftsOf(id).forEach(remove);

/** One form's draft. It takes over one that another tab has left, but never touches one that it did not show. */
export class Draft {
  constructor({ id, seal }) {
    this.place = { owner: store.draft_owner, id, tab: TAB };
    /** `{typed, base}`: the changed fields' texts, and the stored values that they started from. */
    this.found = draftsOf(id).find((draft) => draft.seal === seal);
    this.last = this.found ?? this.place;
  }

  drop() {
    remove(this.last);
    this.last = this.place;
  }

  /** Return false if it can't be kept, or has one of the memory's secrets. */
  keep({ seal, secrets }, typed, base) {
    this.drop();
    if (!Object.keys(typed).length) return true;
    const text = JSON.stringify({ ...this.place, seal, at: Date.now(), typed, base });
    return !secrets.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1))) && keep("localStorage", nameOf(this.place), text);
  }
}

/** Remove the drafts that have expired, and those whose memory has been redacted or purged. */
export async function dropErasedDrafts() {
  for (const name of draftNames()) if (!read(name)) keep("localStorage", name, null);
  await Promise.all(ownDrafts().map(async (draft) => (await isErased(draft)) && remove(draft)));
}

/** Another store that now answers on this port can't tell. */
export async function isErased({ owner, id, seal }) {
  const now = await ask("seal", { id });
  return now.owner === owner && now.seal !== seal;
}

/** Point to the latest draft, since a restart opens a new tab on Search. */
export function mentionDraft() {
  const [latest] = ownDrafts();
  if (!latest || !store.may_write || current().name === "memory") return;
  tell("You have an unsaved edit.", null, h("a", { class: "button", href: addressOf("memory", { id: latest.id, do: "edit" }) }, "Open the draft"));
}
