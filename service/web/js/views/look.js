// The live view. It names whatever is in view or, in find mode, guides the user to one thing.

import { form, isStale, listThings, mine, read, thisView } from "../api.js";
import { $, element, showBlob, takeFiles } from "../dom.js";
import { complain, handler, report } from "../feedback.js";
import { Camera, listCameras } from "../live/camera.js";
import { beepFor, describe, Guide, lastSeen, readAloud, sightings } from "../live/guidance.js";
import { Beeper, unlockSound } from "../live/sounds.js";
import { FRESH_MS, Stream } from "../live/stream.js";
import { drawBoxes, fitPicture, mirror, percent } from "../parts/boxes.js";
import { correct } from "../parts/correction.js";
import { explain, Problem } from "../problems.js";
import { preferences } from "../session.js";
import { isTelling, LETTER_MS, say } from "../voice.js";
import { t } from "../words.js";

const READ_SIDE = 1920;
const READ_MS = 3000; // Time to take in a label, and to ask for it again.
const PUTTING_DOWN_MS = 6000;
const TRIAL_MS = 25_000;
const PRESS_MS = 4000; // From hearing a wrong name to pressing the button.
const LIST_MS = 500; // The list is for reading, so it changes less often than the boxes.

const beeper = new Beeper();
let things = [];
let camera = null;
let stream = null;
let latest = null; // The last answer, with the picture that it was about and when that was taken.
let lastNamed = null; // The same, of the last answer that named anything.
let source = new AbortController(); // Aborts when the camera or the photo is no longer the one in use.
let listedAt = 0;
let startOnReturn = false;
let catchingUp = false;
let quietUntil = 0; // Guidance waits while something longer is being said.
let introducedUntil = 0; // All guidance but a sure sighting waits for where the thing was last seen.
let trialEnds = null; // While a thing that was just taught is being tried.

const target = () => things.find(({ id }) => id === $("target").value) ?? null;

function announce(words) {
  $("caption").textContent = words;
  say(words);
}

function introduce() {
  const seen = target() && lastSeen(target());
  const words = target() ? [t("Looking for {name}", target()), seen].filter(Boolean).join(", ") : t("Looking");
  introducedUntil = seen ? performance.now() + LETTER_MS * words.length : 0;
  announce(words);
}

function list(candidates) {
  const rows = candidates.map(({ name, confidence, present, possible }) => {
    const words = [present && t("in view"), possible && t("possibly"), percent(confidence)];
    const state = element("span", {}, words.filter(Boolean).join(", "));
    const row = element("li", { className: present ? "present" : "" }, element("bdi", {}, name), " ", state);
    row.style.setProperty("--confidence", percent(confidence));
    return row;
  });
  $("candidates").replaceChildren(...rows);
  $("no-candidates").hidden = rows.length > 0;
}

/** Shows an answer, and returns the candidates that the user is looking for and that are or may be there. */
function draw(answer, picture, takenAt) {
  latest = { answer, picture, takenAt };
  const seen = sightings(answer, target());
  drawBoxes($("look-boxes"), seen);
  if (seen.length) lastNamed = latest;
  return seen;
}

function forget() {
  latest = lastNamed = null;
  beeper.stop();
  drawBoxes($("look-boxes"), []);
  list([]);
}

function trialOutcome(answer, sought, now) {
  const found = sightings(answer, sought).some(({ present }) => present);
  if (trialEnds === null || (!found && now < trialEnds)) return null;
  const words = found
    ? `${t("That worked.")} ${describe(answer, sought)}`
    : t("{name} was not found. Add a recording of it as it lies now", sought);
  trialEnds = null;
  quietUntil = now + LETTER_MS * words.length;
  return words;
}

function connect() {
  trialEnds = null;
  const sought = target();
  let guide = new Guide(sought);
  let trouble;
  quietUntil = 0;
  stream?.close();
  forget();
  $("look-boxes").classList.toggle("aiming", Boolean(sought));
  stream = new Stream({
    find: sought?.id ?? null,
    place: $("place").value.trim() || null,
    camera,
    onAnswer(plain, picture, takenAt) {
      const answer = camera.mirrored ? mirror(plain) : plain;
      const now = performance.now();
      if (trouble) [trouble, guide] = [null, new Guide(sought)];
      const [seen] = draw(answer, picture, takenAt);
      const quiet = now < quietUntil || isTelling() || (now < introducedUntil && !seen?.present);
      if (sought && seen && !quiet) beeper.set(beepFor(seen.box, seen.present));
      else beeper.stop();
      if (quiet) guide.note(answer);
      const shown = guide.caption;
      const words = !quiet && (trialOutcome(answer, sought, now) ?? guide.hear(answer, now));
      if (words) announce(words);
      if (guide.caption !== shown) $("caption").textContent = guide.caption;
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
  source.abort();
  source = new AbortController();
  quietUntil = 0;
  stream?.close();
  camera?.close();
  stream = camera = null;
  startOnReturn = false;
  forget();
  $("look-picture").hidden = $("flip").hidden = true;
  $("look-boxes").classList.remove("aiming");
  $("look-toggle").textContent = t("Start camera");
  $("caption").textContent = t("The camera is off");
}

async function start() {
  stop();
  complain("");
  unlockSound();
  introduce();
  $("look-toggle").textContent = t("Stop camera");
  $("look-photo").hidden = true;
  $("look-video").hidden = $("look-picture").hidden = false;
  const opening = (camera = new Camera($("look-video")));
  const ended = () => {
    stop();
    announce(t("The camera stopped"));
  };
  try {
    if (!(await opening.open(ended))) return;
    connect();
    $("flip").hidden = (await listCameras()).length < 2;
  } catch (error) {
    if (camera === opening) stop();
    report(error);
  }
}

/** Another photo, the camera or another view takes its place at once. */
async function checkPhoto(photo) {
  stop();
  complain("");
  const { signal } = source;
  announce(t("Checking the photo"));
  try {
    const isVideo = new Problem(t("That is a video. Choose a photo."));
    if (photo.type.startsWith("video/")) throw isVideo;
    const query = new URLSearchParams({ top: 20, ...(target() && { find: target().id }) });
    const answer = await read(`${mine("recognize")}?${query}`, { body: form([["file", photo]]), signal });
    if (!answer.candidates) throw isVideo;
    const drawn = await showBlob($("look-photo"), photo); // Few browsers draw HEIC, but the answer still stands.
    signal.throwIfAborted();
    fitPicture($("look-picture"), $("look-photo").naturalWidth, $("look-photo").naturalHeight);
    $("look-video").hidden = true;
    $("look-photo").hidden = $("look-picture").hidden = !drawn;
    draw(answer, photo);
    list(answer.candidates.slice(0, 5));
    announce(describe(answer, target()));
  } catch (error) {
    if (!signal.aborted) stop();
    report(error);
  }
}

$("look-toggle").onclick = () => {
  if (!camera) return start();
  stop();
  say(t("Camera off"));
  refresh().catch(() => {}); // For where things were last seen.
};

$("target").onchange = () => {
  if (stream && target()?.last_seen) introduce();
  if (stream) connect();
  else if (latest) checkPhoto(latest.picture);
};

$("place").onchange = () => stream && connect();

$("repeat").onclick = () => {
  const now = performance.now();
  if (!latest || now < quietUntil) say($("caption").textContent);
  else if (now - latest.takenAt > FRESH_MS) say(t("The server is not answering"));
  else say(describe(latest.answer, target()));
};

$("read").onclick = handler(async () => {
  if (!stream && !latest) return announce(t("Start the camera, or check a photo, and press Read it to me again"));
  if (stream && !camera.isLive()) return announce(t("The camera is paused. Waiting for it"));
  const { signal } = source;
  quietUntil = Infinity;
  announce(t("Reading"));
  let words;
  try {
    const body = form([["file", stream ? await camera.grab(READ_SIDE) : latest.picture]]);
    words = readAloud(await read(mine("read"), { body, signal }));
  } catch (error) {
    if (isStale(error)) return;
    words = explain(error);
  }
  quietUntil = stream ? performance.now() + READ_MS + (LETTER_MS * words.length) / preferences.rate : Infinity;
  announce(words);
});

$("look-file").onchange = () => takeFiles($("look-file")).forEach(checkPhoto);

$("flip").onclick = handler(async () => {
  const cameras = await listCameras();
  const next = cameras[(cameras.findIndex(({ deviceId }) => deviceId === camera?.id) + 1) % cameras.length];
  preferences.cameraChoice = { id: next.deviceId, label: next.label };
  await start();
  $("flip").focus();
});

$("wrong").onclick = handler(async () => {
  if (!latest) throw new Problem(t("There is no answer to correct yet. Start the camera, or check a photo."));
  const { answer, picture } = performance.now() - lastNamed?.takenAt < PRESS_MS ? lastNamed : latest;
  const view = thisView();
  stream?.close(); // Guidance would talk over the question.
  beeper.stop();
  const saved = await correct(picture, answer, target(), things);
  if (view.aborted) return;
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
  $("target").replaceChildren(new Option(t("Any of my things"), ""), ...options);
  $("look-empty").hidden = things.length > 0;
  const places = new Set(things.map(({ last_seen }) => last_seen?.place).filter(Boolean));
  $("places").replaceChildren(...[...places].map((place) => new Option(place)));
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
  announce(t("{name} was deleted", sought));
}

/** With a thing's id, it starts to find that thing. In the mode `try`, it also says whether that worked. */
export async function enter(thingId, mode) {
  await refresh(thingId);
  if (thingId && target()) {
    $("look-toggle").focus();
    await start();
    if (mode !== "try" || !stream) return;
    announce(t("Put {name} down and step back. Then look for it with the camera", target()));
    quietUntil = performance.now() + PUTTING_DOWN_MS;
    trialEnds = quietUntil + TRIAL_MS;
  }
}

export function leave() {
  stop();
  things = [];
  $("target").replaceChildren();
  $("places").replaceChildren();
  $("place").value = ""; // The user may be in another room by the next search.
  $("look-empty").hidden = true;
}
