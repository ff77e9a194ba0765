// The camera, shown in a video element.

import { fitPicture } from "../parts/boxes.js";
import { Problem } from "../problems.js";
import { preferences } from "../session.js";
import { t } from "../words.js";

const FRAME_SIDE = 960;
const FROZEN_MS = 1500;

const REASONS = {
  NotAllowedError: t("The camera is blocked for this page. Allow it in the browser's site settings, then try again."),
  NotFoundError: t("This device has no camera. You can still use photos and videos from files."),
  NotReadableError: t("Another app is using the camera. Close it, then try again."),
};

const INSECURE = t("The camera needs a secure address. Open Whatsit at an https address, or use photos and videos from files.");

export const listCameras = async () =>
  (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");

const request = (which) => navigator.mediaDevices.getUserMedia({ video: { ...which, width: 1920, height: 1080 } });

/** The camera that the user chose, or else the back one. An id counts only if it is exact, and can change at each load. */
async function openChosen() {
  const choice = preferences.cameraChoice;
  const stream = choice && (await request({ deviceId: { exact: choice.id } }).catch(() => null));
  if (stream) return stream;
  const back = await request({ facingMode: "environment" });
  const same = choice && (await listCameras()).find(({ label }) => label === choice.label); // Named only once one is on.
  if (!same || same.label === back.getVideoTracks()[0].label) return back;
  back.getTracks().forEach((track) => track.stop());
  return request({ deviceId: { exact: same.deviceId } });
}

export class Camera {
  #video;
  #canvas = document.createElement("canvas");
  #wakeLock;
  #closed = false;
  #frameAt = Infinity;

  constructor(video) {
    this.#video = video;
  }

  /** Resolves to whether it is on: `close` may be called while the browser is still asking for permission. */
  async open(onEnded) {
    if (!navigator.mediaDevices) throw new Problem(INSECURE);
    try {
      this.stream = await openChosen();
    } catch (error) {
      throw new Problem(REASONS[error.name] ?? t("The camera didn't start. Try again."));
    }
    if (this.#closed) {
      this.close();
      return false;
    }
    const [track] = this.stream.getVideoTracks();
    track.onended = onEnded;
    const { facingMode, deviceId } = track.getSettings();
    this.id = deviceId;
    this.mirrored = facingMode === "user"; // So that "left" is the left of the person who faces it.

    const video = this.#video;
    video.classList.toggle("mirrored", this.mirrored);
    video.onresize = () => fitPicture(video.parentElement, video.videoWidth, video.videoHeight);
    video.srcObject = this.stream;
    await video.play().catch((error) => this.#closed || Promise.reject(error));
    const gotFrame = () => {
      this.#frameAt = performance.now();
      if (!this.#closed) video.requestVideoFrameCallback(gotFrame);
    };
    gotFrame();
    // Nobody touches the screen during a search, and a phone that locks stops its camera.
    if (!this.#closed) this.#wakeLock = navigator.wakeLock?.request("screen").catch(() => null);
    return !this.#closed;
  }

  /** Whether pictures are still coming. An iPhone mutes a camera that is interrupted, and leaves its video paused. */
  isLive() {
    if (this.stream.getVideoTracks()[0].muted) return false;
    if (this.#video.paused) this.#video.play().catch(() => {});
    return performance.now() - this.#frameAt < FROZEN_MS;
  }

  /** The current frame as a JPEG, never mirrored. */
  grab(longestSide = FRAME_SIDE) {
    const { videoWidth, videoHeight } = this.#video;
    const scale = Math.min(1, longestSide / Math.max(videoWidth, videoHeight));
    const canvas = Object.assign(this.#canvas, { width: videoWidth * scale, height: videoHeight * scale });
    canvas.getContext("2d").drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.85));
  }

  close() {
    this.#closed = true;
    for (const track of this.stream?.getTracks() ?? []) track.stop();
    if (this.#video.srcObject === this.stream) this.#video.srcObject = null;
    this.#wakeLock?.then((lock) => lock?.release());
  }
}
