// Records a teaching video, and talks the user through it.

import { Problem } from "../api.js";
import { beep } from "./sounds.js";

const LEAD_IN_SECONDS = 2; // Time to aim, and for the camera to set its exposure.
const SECONDS = 8;
const PROMPTS = { 0: "Recording. Move slowly around it", 4: "Halfway. Show another side" };

/**
 * Resolves to the video, or to null if `signal` stopped it before it began. `prompt(words)` and `onProgress(fraction)`
 * are called as it goes.
 */
export async function record(stream, signal, { prompt, onProgress }) {
  if (!window.MediaRecorder) throw new Problem("This browser can't record. Choose a video or photos instead.");
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const wait = (seconds) => Promise.race([stopped, new Promise((resolve) => setTimeout(resolve, seconds * 1000))]);

  prompt("Point the camera at it");
  onProgress(0);
  await wait(LEAD_IN_SECONDS);
  if (signal.aborted) return null;

  const recorder = new MediaRecorder(stream, { videoBitsPerSecond: 4_000_000 });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  for (let second = 0; second < SECONDS && !signal.aborted; second++) {
    if (PROMPTS[second]) prompt(PROMPTS[second]);
    beep({ pitch: 440 + 40 * second });
    await wait(1);
    onProgress((second + 1) / SECONDS);
  }
  recorder.stop();
  beep({ pitch: 880, seconds: 0.3 });
  const video = await recorded;
  return video.size ? video : null;
}
