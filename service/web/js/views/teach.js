// Teaching: gather recordings and files under a name, send them, and show what was learnt.

import { call, form, listThings, mine, newKey, Problem } from "../api.js";
import { $, counted, element, rowButton, takeFiles } from "../dom.js";
import { complain, explain, handler, notify, say, withProgress } from "../feedback.js";
import { Camera } from "../live/camera.js";
import { record } from "../live/recorder.js";
import { unlockSound } from "../live/sounds.js";
import { ask } from "../parts/dialog.js";
import { droppedFiles } from "../parts/dropped.js";
import {
  adviceList,
  badge,
  exampleList,
  exampleRoute,
  findButton,
  isLearnt,
  labelNote,
  labelWords,
  useButton,
  verdict,
} from "../parts/lesson.js";
import { marker } from "../parts/marker.js";
import { session } from "../session.js";

let things = [];
let takes = []; // What waits to be taught: { file, box }. It outlives a failed upload.
let takenBy = null;
let attempt = null; // Kept while the form is unchanged, so that sending it again can't teach twice.
let recording = null;
let recordings = 0;

const folded = (name) => name.normalize("NFKC").trim().toLowerCase();
const known = () => things.find(({ name }) => folded(name) === folded($("teach-name").value));

function nameChanged() {
  attempt = null;
  const thing = known();
  $("teach-known").textContent = thing ? `You have taught “${thing.name}” before. New examples are added to it.` : "";
  $("teach-submit").textContent = thing ? `Add to ${thing.name}` : "Teach";
}

function setTakes(next) {
  takes = next;
  attempt = null;
  $("takes").replaceChildren(...takes.map(takeRow));
}

function takeRow(take) {
  const { name, type } = take.file;
  const label = element("span", {}, take.box ? `${name} (marked)` : name);
  const mark = async () => {
    const { content, box } = marker(take.file, take.box);
    const action = () => ([take.box, attempt] = [box(), null]);
    await ask({ title: "Mark the thing", text: "Drag over the thing that you mean.", content, confirm: "Done", action });
    label.textContent = take.box ? `${name} (marked)` : name;
  };
  const remove = () => {
    setTakes(takes.filter((other) => other !== take));
    $("teach-files").focus();
    notify(`Removed ${name}.`);
  };
  const markButton = type.startsWith("image/") && rowButton("Mark", `the thing in ${name}`, mark);
  return element("li", {}, label, markButton, rowButton("Remove", name, remove));
}

function add(files) {
  if (!files.length) return;
  setTakes([...takes, ...files.map((file) => ({ file, box: null }))]);
  complain("");
  $($("teach-name").value.trim() ? "teach-submit" : "teach-name").focus();
  notify(`${counted(takes.length, "example")} ready to teach.`);
}

/** Shows what was learnt from the examples with these ids. */
function showResult(thing, ids) {
  things = [...things.filter(({ id }) => id !== thing.id), thing];
  const examples = thing.examples.filter(({ id }) => ids.includes(id));
  const unused = examples.length > 0 && examples.every(({ used }) => !used);
  const title = `${unused || !isLearnt(thing) ? "Learnt nothing new of" : "Learnt"} ${thing.name}`;
  const heading = element("h2", { tabIndex: -1, "aria-describedby": "taught-summary" }, title);
  const advice = new Set([thing, ...examples].flatMap((part) => part.advice.map(({ message }) => message)));
  const words = [`${verdict(thing)}.`, labelWords(thing), ...advice].filter(Boolean).join(" ");
  const summary = element("p", { id: "taught-summary", hidden: true }, words);
  const more = () => {
    $("teach-name").value = thing.name;
    nameChanged();
    $("record").focus();
  };
  const actions = element(
    "div",
    { className: "row" },
    isLearnt(thing) && findButton(thing, "Let's try it", "try"),
    rowButton("Add examples", `of ${thing.name}`, more),
  );
  const changed = (after, outcome) => {
    showResult(after, ids);
    notify(outcome);
  };
  const controls = (example, label) => [
    useButton(thing, example, label, changed),
    rowButton("Discard", label, handler(() => discard(thing, example, changed))),
  ];
  const lesson = [badge(thing), labelNote(thing), adviceList(thing.advice), exampleList(thing, examples, controls)];
  $("taught").replaceChildren(...[heading, summary, ...lesson, actions].filter(Boolean));
  $("taught").hidden = false;
  heading.focus({ preventScroll: true });
  $("taught").scrollIntoView({ block: "nearest" });
}

/** A thing goes with its only example. Its name is left in the form, for another try. */
async function discard(thing, example, changed) {
  const route = mine("objects", thing.id);
  if (thing.examples.length > 1) {
    await call("DELETE", exampleRoute(thing, example));
    return changed(await call("GET", route), "Discarded.");
  }
  await call("DELETE", route);
  things = things.filter(({ id }) => id !== thing.id);
  $("taught").hidden = true;
  $("teach-name").value = thing.name;
  nameChanged();
  $("record").focus();
  notify(`Discarded. Record ${thing.name} again.`);
}

$("teach").onsubmit = handler(async () => {
  const name = $("teach-name").value.trim();
  if (!name || !takes.length) {
    $(name ? "record" : "teach-name").focus();
    throw new Problem(name ? "Record it, or choose some files, first." : "Give the thing a name first.");
  }
  const sent = takes;
  const { key, thing } = (attempt ??= { key: newKey(), thing: known() });
  const examples = sent.flatMap(({ file, box }) => [["files", file], ["box", JSON.stringify(box)]]);
  const body = form([["name", !thing && name], ...examples]);
  const route = thing ? mine("objects", thing.id, "examples") : mine("objects");
  const upload = (onProgress) => call("POST", route, body, { key, onProgress });
  const taught = await withProgress($("teach-progress"), "Learning", upload);

  things = [...things.filter(({ id }) => id !== taught.id), taught];
  if ($("teach-name").value.trim() === name) $("teach-name").value = "";
  nameChanged();
  setTakes(takes.filter((take) => !sent.includes(take)));
  if ($("view-teach").hidden) notify(`${taught.name}: ${verdict(taught)}.`);
  else showResult(taught, taught.examples.slice(-sent.length).map(({ id }) => id));
});

async function recordTake(signal) {
  const camera = new Camera($("teach-video"));
  const prompt = (words) => say(($("record-caption").textContent = words));
  prompt("Starting the camera");
  try {
    if (!(await camera.open(leave)) || signal.aborted) return;
    $("teach-stage").scrollIntoView({ block: "nearest" });
    const onProgress = (fraction) => ($("record-progress").value = fraction);
    const video = await record(camera, signal, { prompt, onProgress });
    if (video) add([new File([video], `Recording ${++recordings}`, { type: video.type })]);
  } finally {
    camera.close();
  }
}

$("record").onclick = async () => {
  if (recording) return recording.abort();
  recording = new AbortController();
  unlockSound();
  complain("");
  $("record").textContent = "Stop recording";
  $("teach-stage").hidden = false;
  await recordTake(recording.signal).catch((error) => complain(explain(error)));
  recording = null;
  $("record").textContent = "Record with the camera";
  $("teach-stage").hidden = true;
};

$("teach-name").oninput = nameChanged;
$("teach-files").onchange = () => add(takeFiles($("teach-files")));

// A file may be dropped anywhere: a browser would otherwise leave the page to show it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, async (event) => {
    if (!session.token || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
    if (type !== "drop") return;
    location.hash = "teach";
    adoptUser();
    const files = await droppedFiles(event.dataTransfer);
    if (files.length) add(files);
    else complain("There are no videos or photos in that folder.");
  });
}

/** One user's unsent recordings are not offered to the next. */
function adoptUser() {
  if (takenBy === session.user) return;
  takenBy = session.user;
  $("teach-name").value = "";
  setTakes([]);
}

/** With a thing's id, it adds examples to that thing. */
export async function enter(thingId) {
  adoptUser();
  $("taught").hidden = true;
  things = await listThings();
  const thing = things.find(({ id }) => id === thingId);
  if (thing) $("teach-name").value = thing.name;
  if (thing || !attempt) nameChanged();
}

export function leave() {
  recording?.abort();
}
