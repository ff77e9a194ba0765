// The camera, shown in a video element.

import { Problem } from "../api.js";
import { fitPicture } from "../parts/boxes.js";
import { preferences } from "../session.js";

const FRAME_SIDE = 960;

const REASONS = {
  NotAllowedError:
    "The camera is blocked for this page. Allow it in the browser's site settings, next to the address, then try again.",
  NotFoundError: "This device has no camera. You can still use photos and videos from files.",
  NotReadableError: "Another app is using the camera. Close it, then try again.",
};

const INSECURE =
  "Browsers give the camera only to https addresses and to localhost. Open Whatsit at an https address, " +
  "or use photos and videos from files.";

export const listCameras = async () =>
  (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");

export class Camera {
  #video;
  #canvas = document.createElement("canvas");
  #wakeLock;
  #closed = false;

  constructor(video) {
    this.#video = video;
  }

  /** Resolves to whether it is on: `close` may be called while the browser is still asking for permission. */
  async open(onEnded) {
    if (!navigator.mediaDevices) throw new Problem(INSECURE);
    const which = preferences.camera ? { deviceId: preferences.camera } : { facingMode: "environment" };
    try {
      this.stream = await navigator.mediaDevices.getUserMedia({ video: { ...which, width: 1920, height: 1080 } });
    } catch (error) {
      throw new Problem(REASONS[error.name] ?? `The camera didn't start (${error.message}). Try again.`);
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
    // Nobody touches the screen during a search, and a phone that locks stops its camera.
    if (!this.#closed) this.#wakeLock = navigator.wakeLock?.request("screen").catch(() => null);
    return !this.#closed;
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
