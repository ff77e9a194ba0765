// Teaching: gather recordings and files under a name, and send them.

import { form, LEARNING_MS, listThings, mine, newKey, thisView, write } from "../api.js";
import { $, element, rowButton, takeFiles } from "../dom.js";
import { countTakes, draftsLoaded, myDrafts, newDraft, save } from "../drafts.js";
import { complain, handler, notify, report, withProgress } from "../feedback.js";
import { Camera } from "../live/camera.js";
import { record } from "../live/recorder.js";
import { unlockSound } from "../live/sounds.js";
import { ask } from "../parts/dialog.js";
import { droppedFiles } from "../parts/dropped.js";
import { marker } from "../parts/marker.js";
import { hideResult, resultWords, showResult } from "../parts/result.js";
import { Problem } from "../problems.js";
import { session } from "../session.js";
import { say } from "../voice.js";
import { t } from "../words.js";

let things = [];
let draft = null;
let sending = null; // The draft that is on its way.
let recording = null;

const folded = (name) => name.normalize("NFKC").trim().toLowerCase();
const thingOf = ({ thingId, name }, among = things) =>
  among.find(({ id }) => id === thingId) ?? among.find((thing) => folded(thing.name) === folded(name));

function draw() {
  const thing = thingOf(draft);
  if ($("teach-name").value !== draft.name) $("teach-name").value = draft.name;
  $("teach-known").textContent = thing ? t("You have taught “{name}” before. New examples are added to it.", thing) : "";
  $("teach-submit").textContent = thing ? t("Add to {name}", thing) : t("Teach");
  $("takes").replaceChildren(...[draft.sent && sentRow(draft), ...draft.takes.map(takeRow)].filter(Boolean));
  $("drafts").replaceChildren(...myDrafts().filter((other) => other !== draft).map(draftRow));
}

function change(changed, changes) {
  const saved = save(changed, changes);
  if (draft) draw();
  return saved;
}

function takeRow(take) {
  const { name, type } = take.file;
  const words = () => (take.refused ? `${name}: ${take.refused}` : take.box ? t("{name} (marked)", { name }) : name);
  const label = element("span", { className: take.refused ? "refused" : "" }, words());
  const owner = draft;
  const mark = async () => {
    const { content, box } = marker(take.file, take.box);
    const action = () => (take.box = box());
    const [title, text] = [t("Mark the thing"), t("Drag over the thing that you mean.")];
    if (await ask({ title, text, content, confirm: t("Done"), action })) save(owner);
    label.textContent = words();
  };
  const remove = () => {
    change(owner, { takes: owner.takes.filter((other) => other !== take) });
    $("teach-files").focus();
    notify(t("Removed {name}.", { name }));
  };
  const markButton = type.startsWith("image/") && rowButton(t("Mark"), t("Mark the thing in {name}", { name }), mark);
  return element("li", {}, label, markButton, rowButton(t("Remove"), t("Remove {name}", { name }), remove));
}

function sentRow(owner) {
  const values = { name: owner.sent.name, files: owner.sent.takes.map(({ file }) => file.name).join(", ") };
  if (sending === owner) return element("li", {}, element("span", {}, t("{files}: being taught as {name}", values)));
  const remove = () => {
    change(owner, { sent: null });
    $("teach-files").focus();
    notify(t("Removed from this list. It may have been taught already, so check My things."));
  };
  const label = element("span", {}, t("{files}: sent as {name}, but not confirmed", values));
  return element("li", {}, label, rowButton(t("Remove"), t("Remove {name}", { name: values.files }), remove));
}

function draftRow(other) {
  const values = { name: other.name || t("a thing with no name"), count: countTakes(other) };
  const resume = () => {
    change((draft = other));
    $("teach-name").focus();
  };
  const label = element("span", {}, t("Not taught yet: {name}. Examples: {count}.", values));
  return element("li", {}, label, rowButton(t("Continue"), t("Continue with {name}", values), resume));
}

/** The draft of a thing, or else the one that was last used. */
function open(thing) {
  if (thing) draft = myDrafts().find((one) => thingOf(one) === thing) ?? newDraft(thing);
  else if (draft?.user !== session.user) draft = myDrafts()[0] ?? newDraft();
  draft.name = things.find(({ id }) => id === draft.thingId)?.name ?? draft.name;
  draw();
}

function add(owner, files) {
  if (!files.length) return;
  change(owner, { takes: [...owner.takes, ...files.map((file) => ({ id: newKey(), file, box: null }))] });
  if (owner.user !== session.user) return;
  complain("");
  if (owner === draft) $(draft.name.trim() ? "teach-submit" : "teach-name").focus();
  notify(t("Examples ready to teach: {count}.", { count: owner.takes.filter(({ refused }) => !refused).length }));
}

/** Sends `owner.sent`. If it is refused or cancelled, its takes go back to the list, and a refused one is flagged. */
async function upload(owner, isRetry) {
  const { route, name, takes } = owner.sent;
  const examples = takes.flatMap(({ id, file, box }) => [["files", new File([file], id)], ["box", JSON.stringify(box)]]);
  const body = form([["name", route.endsWith("objects") && name], ...examples]);
  const options = { key: takes[0].id, patience: LEARNING_MS };
  try {
    const taught = await withProgress($("teach-progress"), (more) => write("POST", route, body, { ...options, ...more }));
    await change(owner, { sent: null });
    return taught;
  } catch (error) {
    if (!(error instanceof Problem) || error.unsure) throw error;
    const culprit = takes.find(({ id }) => id === error.facts.file);
    // Only a judgement of the upload itself shows that an earlier try wasn't applied.
    if (isRetry && ![404, 409, 413, 422].includes(error.facts.status)) throw error;
    if (culprit) {
      culprit.refused = error.message;
      error.message = `${culprit.file.name}: ${error.message} ${t("It is left out from now on.")}`;
    }
    await change(owner, { sent: null, takes: [...takes, ...owner.takes] });
    throw error;
  }
}

/** An upload that wasn't confirmed goes first, as it was. The rest follow, under the name that the form has now. */
async function teach(owner) {
  const [name, view] = [owner.name.trim(), thisView()];
  const ready = owner.takes.filter(({ refused }) => !refused);
  if (ready.length ? !name : !owner.sent) {
    $(ready.length ? "teach-name" : "record").focus();
    throw new Problem(ready.length ? t("Give the thing a name first.") : t("Record it, or choose some files, first."));
  }
  const wanted = { name, thingId: owner.thingId };
  let count = owner.sent?.takes.length ?? 0;
  let taught = owner.sent && (await upload(owner, true));
  if (ready.length) {
    const thing = thingOf(wanted, [taught, ...things].filter(Boolean));
    const route = thing ? mine("objects", thing.id, "examples") : mine("objects");
    count = ready.length + (thing && thing === taught ? count : 0);
    const sent = { route, name, takes: ready };
    await change(owner, { sent, takes: owner.takes.filter((take) => !ready.includes(take)) });
    taught = await upload(owner, false);
  }
  things = [...things.filter(({ id }) => id !== taught.id), taught];
  if (owner.takes.every(({ refused }) => refused) && owner.name.trim() === name) {
    await change(owner, { name: "", thingId: null, takes: [] });
  }
  const ids = taught.examples.slice(-count).map(({ id }) => id);
  if (view.aborted) notify(resultWords(taught, ids));
  else showResult(taught, ids, teachAgain);
}

/** Readies the form for more examples of a thing, or for a second try at one that was discarded. */
function teachAgain(thing, discarded) {
  things = [...things.filter(({ id }) => id !== thing.id), ...(discarded ? [] : [thing])];
  open(thing);
  $("record").focus();
}

$("teach").onsubmit = handler(async () => {
  try {
    await teach((sending = draft));
  } catch (error) {
    if (["name_taken", "object_not_found"].includes(error.facts?.code)) things = await listThings();
    throw error;
  } finally {
    sending = null;
    if (draft) draw();
  }
});

async function recordTake(owner, signal) {
  const camera = new Camera($("teach-video"));
  const show = (words) => ($("record-caption").textContent = words);
  say(show(t("Starting the camera")));
  try {
    if (!(await camera.open(() => recording?.abort()))) return;
    $("teach-stage").scrollIntoView({ block: "nearest" });
    const onProgress = (fraction) => ($("record-progress").value = fraction);
    const video = await record(camera, signal, { show, onProgress });
    const name = t("Recording {number}", { number: countTakes(owner) + 1 });
    if (video) add(owner, [new File([video], name, { type: video.type })]);
  } finally {
    camera.close();
  }
}

$("record").onclick = async () => {
  if (recording) return recording.abort();
  recording = new AbortController();
  unlockSound();
  complain("");
  $("record").textContent = t("Stop recording");
  $("teach-stage").hidden = false;
  await recordTake(draft, recording.signal).catch(report);
  recording = null;
  $("record").textContent = t("Record with the camera");
  $("teach-stage").hidden = true;
};

$("teach-name").oninput = () => change(draft, { name: $("teach-name").value, thingId: null });
$("teach-files").onchange = () => add(draft, takeFiles($("teach-files")));
addEventListener("draftschanged", () => draft && draw());
document.addEventListener("visibilitychange", () => document.hidden && recording?.abort());

// A file may be dropped anywhere: a browser would otherwise leave the page to show it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, async (event) => {
    if (!session.token || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    location.hash = "teach";
    open();
    const [owner, files] = [draft, await droppedFiles(event.dataTransfer)];
    if (files.length) add(owner, files);
    else complain(t("There are no videos or photos in that folder."));
  });
}

/** With a thing's id, it adds examples to that thing. */
export async function enter(thingId) {
  const view = thisView();
  if (draft?.user !== session.user) things = [];
  $("teach").hidden = true; // Until it is known whose draft it holds.
  await draftsLoaded;
  try {
    if (thingId) things = await listThings();
  } finally {
    view.throwIfAborted();
    open(things.find(({ id }) => id === thingId));
    $("teach").hidden = false;
  }
  if (thingId) return;
  things = await listThings();
  open();
}

export function leave() {
  recording?.abort();
  hideResult();
}
