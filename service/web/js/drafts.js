// What is waiting to be taught. A draft belongs to one user and one thing, and outlasts a reload.
//
// A draft is { id, user, thingId, name, takes, sent, usedAt }. A take is { id, file, box, refused }. `sent` is an upload
// whose outcome isn't known: { route, name, takes }. It is sent again unchanged, under the id of its first take.

import { newKey } from "./api.js";
import { complain } from "./feedback.js";
import { session } from "./session.js";
import { t } from "./words.js";

const otherTabs = new BroadcastChannel("whatsit.drafts");
const drafts = new Map();

const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open("whatsit");
opening.onupgradeneeded = () => opening.result.createObjectStore("drafts", { keyPath: "id" });
const database = result(opening);
const store = async (mode) => (await database).transaction("drafts", mode).objectStore("drafts");

export const draftsLoaded = store("readonly")
  .then((all) => result(all.getAll()))
  .then((all) => all.forEach((draft) => drafts.set(draft.id, draft)))
  .catch(() => {}); // Saving fails too then, and says so.

export const countTakes = (draft) => draft.takes.length + (draft.sent?.takes.length ?? 0);

/** Those of the signed-in user that hold anything, newest first. */
export const myDrafts = () =>
  [...drafts.values()]
    .filter((draft) => draft.user === session.user && countTakes(draft))
    .sort((one, other) => other.usedAt - one.usedAt);

export function newDraft(thing) {
  const draft = { id: newKey(), user: session.user, thingId: thing?.id, name: thing?.name ?? "", takes: [], sent: null };
  drafts.set(draft.id, draft);
  return draft;
}

export async function save(draft, changes = {}) {
  Object.assign(draft, changes, { usedAt: Date.now() });
  otherTabs.postMessage(draft);
  try {
    const all = await store("readwrite");
    await result(countTakes(draft) ? all.put(draft) : all.delete(draft.id));
  } catch {
    if (changes.takes?.length) complain(t("This browser can't keep recordings. Teach them before you leave the page."));
  }
}

export const discardMyDrafts = () => Promise.all(myDrafts().map((draft) => save(draft, { takes: [], sent: null })));

otherTabs.onmessage = ({ data }) => {
  drafts.set(data.id, Object.assign(drafts.get(data.id) ?? {}, data));
  dispatchEvent(new Event("draftschanged"));
};
