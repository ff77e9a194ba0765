// Records a teaching video, and talks the user through it.

import { flipped } from "../parts/boxes.js";
import { Problem } from "../problems.js";
import { say, tell } from "../voice.js";
import { t } from "../words.js";
import { Coaching } from "./coaching.js";
import { beep } from "./sounds.js";
import { Stream } from "./stream.js";

const LONGEST_MS = 29_000;
const AIMING_MS = 12_000; // By then it records whatever the guidance says, which can be wrong or out of reach.
const FRAME_MS = 250;
const GUIDE_SIDE = 480;

/**
 * Resolves to the video, or to null if `signal` stopped it before it began. It begins at the first good frame, and ends
 * when enough has been seen. `show(words)` and `onProgress(fraction)` are called as it goes.
 */
export async function record(camera, signal, { show, onProgress }) {
  if (!window.MediaRecorder) throw new Problem(t("This browser can't record. Choose a video or photos instead."));
  const recorder = new MediaRecorder(camera.stream, { videoBitsPerSecond: 6_000_000 });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const coaching = new Coaching();
  const prompt = (words) => say(show(words));
  let begun = false;
  let trouble, finish;
  const finished = new Promise((resolve) => (finish = resolve));
  const begin = () => {
    if (!begun) recorder.start();
    begun = true;
  };

  prompt(t("Hold it in front of the camera"));
  onProgress(0);
  const stream = new Stream({
    route: "guide",
    frameMs: FRAME_MS,
    camera,
    side: GUIDE_SIDE,
    onAnswer(guidance) {
      const box = camera.mirrored ? flipped(guidance.box) : guidance.box;
      const { words, good, progress } = coaching.hear({ ...guidance, box }, performance.now());
      trouble = null;
      if (good) {
        begin();
        beep({ pitch: 440 * 2 ** progress, seconds: 0.04 });
      }
      if (words) prompt(words);
      onProgress(progress);
      if (progress >= 1) finish(t("That's enough"));
    },
    onTrouble(words) {
      if (words !== trouble) prompt((trouble = words));
    },
  });
  const timers = [setTimeout(begin, AIMING_MS), setTimeout(finish, LONGEST_MS, t("Time is up"))];
  const stop = () => finish(t("Stopped"));
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  const outcome = await finished;
  timers.forEach(clearTimeout);
  stream.close();
  if (begun) recorder.stop();
  beep({ pitch: 880, seconds: 0.3 });
  const video = begun && (await recorded);
  tell(show(video?.size ? outcome : t("Stopped. Nothing was recorded")));
  return video?.size ? video : null;
}
