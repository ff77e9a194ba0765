// The live view. It names whatever is in view or, in find mode, guides the user to one thing.

import { call, form, listThings, mine, Problem } from "../api.js";
import { $, element, showBlob, takeFiles } from "../dom.js";
import { complain, explain, handler, say } from "../feedback.js";
import { Camera, listCameras } from "../live/camera.js";
import { beepFor, describe, Guide, LETTER_MS, readAloud, sightings } from "../live/guidance.js";
import { Beeper, unlockSound } from "../live/sounds.js";
import { Stream } from "../live/stream.js";
import { drawBoxes, fitPicture, mirror, percent } from "../parts/boxes.js";
import { correct } from "../parts/correction.js";
import { preferences } from "../session.js";

const READ_SIDE = 1920;
const READ_MS = 3000; // Time to take in a label, and to ask for it again.
const PUTTING_DOWN_MS = 6000;
const TRIAL_MS = 25_000;
const LIST_MS = 500; // The list is for reading, so it changes less often than the boxes.

const beeper = new Beeper();
let things = [];
let camera = null;
let stream = null;
let latest = null; // The last answer, and the picture that it was about.
let listedAt = 0;
let startOnReturn = false;
let catchingUp = false;
let quietUntil = 0; // Guidance waits while something longer is being said.
let trialEnds = null; // While a thing that was just taught is being tried.

const target = () => things.find(({ id }) => id === $("target").value) ?? null;

function announce(words) {
  $("caption").textContent = words;
  say(words);
}

function list(candidates) {
  const rows = candidates.map(({ name, confidence, present, possible }) => {
    const state = element("span", {}, `${present ? "in view, " : possible ? "possibly, " : ""}${percent(confidence)}`);
    const row = element("li", { className: present ? "present" : "" }, element("bdi", {}, name), " ", state);
    row.style.setProperty("--confidence", percent(confidence));
    return row;
  });
  $("candidates").replaceChildren(...rows);
  $("no-candidates").hidden = rows.length > 0;
}

/** Shows an answer, and returns the candidates that the user is looking for and that are or may be there. */
function draw(answer, picture) {
  latest = { answer, picture };
  const seen = sightings(answer, target());
  drawBoxes($("look-boxes"), seen);
  return seen;
}

function forget() {
  latest = null;
  quietUntil = 0;
  beeper.stop();
  drawBoxes($("look-boxes"), []);
  list([]);
}

function trialOutcome(answer, sought, now) {
  const found = sightings(answer, sought).some(({ present }) => present);
  if (trialEnds === null || (!found && now < trialEnds)) return null;
  const words = found
    ? `That worked. ${describe(answer, sought)}`
    : `${sought.name} was not found. Add a recording of it as it lies now`;
  trialEnds = null;
  quietUntil = now + LETTER_MS * words.length;
  return words;
}

function connect() {
  trialEnds = null;
  const sought = target();
  let guide, trouble;
  stream?.close();
  forget();
  $("look-boxes").classList.toggle("aiming", Boolean(sought));
  stream = new Stream({
    find: sought?.id ?? null,
    grab: () => camera.grab(),
    onReady: () => (guide = new Guide(sought)),
    onAnswer(plain, picture) {
      const answer = camera.mirrored ? mirror(plain) : plain;
      const now = performance.now();
      if (trouble) [trouble, guide] = [null, new Guide(sought)];
      const [seen] = draw(answer, picture);
      const quiet = now < quietUntil;
      if (sought && seen && !quiet) beeper.set(beepFor(seen.box, seen.present));
      else beeper.stop();
      const words = !quiet && (trialOutcome(answer, sought, now) ?? guide.hear(answer, now));
      if (words) announce(words);
      if (words || now - listedAt > LIST_MS) {
        list(answer.candidates);
        listedAt = now;
        catchUp(answer, sought);
      }
    },
    onTrouble(words) {
      forget();
      if (words !== trouble) announce((trouble = words));
    },
  });
}

function stop() {
  stream?.close();
  camera?.close();
  stream = camera = null;
  startOnReturn = false;
  forget();
  $("look-picture").hidden = $("flip").hidden = true;
  $("look-boxes").classList.remove("aiming");
  $("look-toggle").textContent = "Start camera";
  $("caption").textContent = "The camera is off";
}

async function start() {
  stop();
  complain("");
  unlockSound();
  announce(target() ? `Looking for ${target().name}` : "Looking");
  $("look-toggle").textContent = "Stop camera";
  $("look-photo").hidden = true;
  $("look-video").hidden = $("look-picture").hidden = false;
  const opening = (camera = new Camera($("look-video")));
  const ended = () => {
    stop();
    announce("The camera stopped");
  };
  try {
    if (!(await opening.open(ended))) return;
    connect();
    $("flip").hidden = (await listCameras()).length < 2;
  } catch (error) {
    if (camera === opening) stop();
    complain(explain(error));
  }
}

async function checkPhoto(photo) {
  stop();
  announce("Checking the photo");
  const answer = await call("POST", `${mine("recognize")}?top=20`, form([["file", photo]])).catch((error) => {
    stop();
    throw error;
  });
  if (!answer.candidates) throw new Problem("That is a video. Choose a photo, or start the camera.");
  const drawn = await showBlob($("look-photo"), photo); // Few browsers draw HEIC, but the answer still stands.
  if (camera) return;
  fitPicture($("look-picture"), $("look-photo").naturalWidth, $("look-photo").naturalHeight);
  $("look-video").hidden = true;
  $("look-photo").hidden = $("look-picture").hidden = !drawn;
  draw(answer, photo);
  list(answer.candidates.slice(0, 5));
  announce(describe(answer, target()));
}

$("look-toggle").onclick = () => {
  if (!camera) return start();
  stop();
  say("Camera off");
};

$("target").onchange = () => {
  if (stream) connect();
  else if (latest) {
    draw(latest.answer, latest.picture);
    announce(describe(latest.answer, target()));
  }
};

$("repeat").onclick = () => {
  const current = latest && performance.now() >= quietUntil;
  say(current ? describe(latest.answer, target()) : $("caption").textContent);
};

$("read").onclick = handler(async () => {
  const [source, photo] = [stream, latest?.picture];
  if (!source && !photo) return announce("Start the camera, or check a photo, and press Read it to me again");
  const stillWanted = () => stream === source && (source || latest?.picture === photo);
  quietUntil = Infinity;
  announce("Reading");
  let words;
  try {
    words = readAloud(await call("POST", mine("read"), form([["file", source ? await camera.grab(READ_SIDE) : photo]])));
  } catch (error) {
    words = explain(error);
  }
  if (!stillWanted()) return;
  quietUntil = source ? performance.now() + READ_MS + (LETTER_MS * words.length) / preferences.rate : Infinity;
  announce(words);
});

$("look-file").onchange = handler(async () => {
  const [photo] = takeFiles($("look-file"));
  if (photo) await checkPhoto(photo);
});

$("flip").onclick = handler(async () => {
  const ids = (await listCameras()).map(({ deviceId }) => deviceId);
  preferences.camera = ids[(ids.indexOf(camera?.id) + 1) % ids.length];
  await start();
  $("flip").focus();
});

$("wrong").onclick = handler(async () => {
  if (!latest) throw new Problem("There is no answer to correct yet. Start the camera, or check a photo.");
  const { answer, picture } = latest;
  stream?.close(); // Guidance would talk over the question.
  beeper.stop();
  const saved = await correct(picture, answer, things);
  if (stream) connect();
  else if (saved && latest) await checkPhoto(picture);
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden && camera) {
    stop();
    startOnReturn = true;
  } else if (!document.hidden && startOnReturn) start();
});

async function refresh(chosen) {
  things = await listThings();
  chosen ??= $("target").value;
  const options = things.map(({ id, name }) => new Option(name, id, false, id === chosen));
  $("target").replaceChildren(new Option("Any of my things", ""), ...options);
  $("look-empty").hidden = things.length > 0;
}

/** Things can be taught, renamed and deleted on another device while this one is looking. */
async function catchUp(answer, sought) {
  const known = ({ id, name }) => things.some((thing) => thing.id === id && thing.name === name);
  const gone = sought && !answer.candidates.some(({ id }) => id === sought.id);
  if (catchingUp || (answer.candidates.every(known) && !gone)) return;
  catchingUp = true;
  await refresh().catch(() => {}); // The next answer tries again.
  catchingUp = false;
  if (!stream || !sought || target()) return;
  stop();
  announce(`${sought.name} was deleted`);
}

/** With a thing's id, it starts to find that thing. In the mode `try`, it also says whether that worked. */
export async function enter(thingId, mode) {
  if (thingId) history.replaceState(null, "", "#look"); // So that Back and Reload don't turn the camera on.
  await refresh(thingId);
  if (thingId && target() && !$("view-look").hidden) {
    $("look-toggle").focus();
    await start();
    if (mode !== "try" || !stream) return;
    announce(`Put ${target().name} down and step back. Then look for it with the camera`);
    quietUntil = performance.now() + PUTTING_DOWN_MS;
    trialEnds = quietUntil + TRIAL_MS;
  }
}

export const leave = stop;
