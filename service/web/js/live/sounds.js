// Beeps and vibration.

import { preferences } from "../session.js";

const STALE_MS = 700; // With no fresh sighting for this long, beeping on would point at nothing.

let audio;

/** Call it from a press: browsers let a page start sound only then. */
export function unlockSound() {
  if (navigator.audioSession) navigator.audioSession.type = "playback"; // Or an iPhone's silent switch mutes us.
  audio ??= new AudioContext();
  audio.resume();
}

export function beep({ pitch, pan = 0, wave = "sine", seconds = 0.07 }) {
  if (preferences.vibration && navigator.userActivation?.hasBeenActive) navigator.vibrate?.(25);
  if (audio && audio.state !== "running") audio.resume().catch(() => {}); // After a call, an iPhone leaves that to us.
  if (!preferences.beeps || audio?.state !== "running") return; // Or they would pile up, and play as one.
  const tone = new OscillatorNode(audio, { frequency: pitch, type: wave });
  const volume = new GainNode(audio, { gain: 0 });
  const now = audio.currentTime;
  volume.gain.setValueAtTime(0, now).linearRampToValueAtTime(0.25, now + 0.01);
  volume.gain.linearRampToValueAtTime(0, now + seconds);
  tone.connect(volume).connect(new StereoPannerNode(audio, { pan })).connect(audio.destination);
  tone.start(now);
  tone.stop(now + seconds);
}

/** Beeps at the rate of the latest `set`, and falls silent by itself when those stop coming. */
export class Beeper {
  #timer;
  #lastBeep = -Infinity;

  set(sound) {
    const until = performance.now() + STALE_MS;
    const schedule = () => {
      const due = Math.max(performance.now(), this.#lastBeep + sound.intervalMs);
      if (due > until) return;
      this.#timer = setTimeout(() => {
        this.#lastBeep = performance.now();
        beep(sound);
        schedule();
      }, due - performance.now());
    };
    this.stop();
    schedule();
  }

  stop() {
    clearTimeout(this.#timer);
  }
}
