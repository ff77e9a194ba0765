// A stream of frames to the service. It sends one frame at a time, so answers never lag, and it reconnects by itself.

import { mine } from "../api.js";
import { signedOut } from "../problems.js";
import { session, tokenRefused } from "../session.js";
import { t } from "../words.js";

export const FRESH_MS = 2000; // An older answer is about where the camera used to point.
const FRAME_MS = 50; // More than 20 frames a second would drain a phone for little gain.
const LATE_MS = 2500;
const SILENCE_MS = 10_000; // A phone that leaves its network gets no close event, only silence.
const RETRY_MS = [250, 500, 1000, 2000, 4000];
const SIGN_IN_AGAIN = 4401; // A deleted user's token gets it at the next try.
const REASONS = { 1013: t("The server is busy. Trying again"), 4403: t("The server doesn't allow this page's address") };
const LATE = t("The server is not answering");

export class Stream {
  #socket;
  #timer;
  #failures = 0;
  #sent;
  #options;
  #token = session.token;

  /**
   * `onAnswer(answer, picture, takenAt)`, and `onTrouble(words)` whenever answers stop. `route` is `stream` or `guide`,
   * `frameMs` the least time between frames of `camera`, and `side` their size.
   */
  constructor(options) {
    this.#options = { route: "stream", frameMs: FRAME_MS, find: null, place: null, ...options };
    this.#connect();
  }

  close() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = null;
    socket?.close();
  }

  #connect() {
    const address = new URL(mine(this.#options.route), document.baseURI);
    address.protocol = address.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(address));
    socket.onopen = () => socket.send(JSON.stringify({ type: "auth", token: this.#token }));
    socket.onmessage = ({ data }) => this.#isOpen(socket) && this.#receive(JSON.parse(data));
    socket.onclose = ({ code }) => socket === this.#socket && this.#lost(code);
    this.#awaitReply();
  }

  #awaitReply() {
    this.#after(LATE_MS, () => {
      this.#after(SILENCE_MS - LATE_MS, () => this.#lost());
      if (!this.#failures) this.#options.onTrouble(LATE);
    });
  }

  /** A socket that the server is closing takes nothing more. Its close event follows. */
  #isOpen(socket) {
    return socket === this.#socket && socket?.readyState === WebSocket.OPEN;
  }

  #receive(message) {
    if (message.type === "ready") {
      const { find, place } = this.#options;
      this.#socket.send(JSON.stringify({ type: "configure", top: 5, find, place }));
      this.#send();
    } else if (this.#sent && Number.isInteger(message.frame)) {
      this.#failures = 0;
      this.#after(this.#sent.at + this.#options.frameMs - performance.now(), () => this.#send());
      if (message.type === "error") this.#options.onTrouble(t("The server can't read the camera's pictures"));
      else if (performance.now() - this.#sent.at > FRESH_MS) this.#options.onTrouble(LATE);
      else this.#options.onAnswer(message, this.#sent.picture, this.#sent.at);
    }
  }

  async #send() {
    const socket = this.#socket;
    const at = performance.now();
    const { camera, side, onTrouble } = this.#options;
    const live = camera.isLive();
    this.#awaitReply();
    if (!live) onTrouble(t("The camera is paused. Waiting for it"));
    const picture = live && (await camera.grab(side));
    if (!this.#isOpen(socket)) return;
    if (!picture) return this.#after(FRAME_MS, () => this.#send()); // The camera has no frame just now.
    this.#sent = { picture, at };
    socket.send(picture);
  }

  #lost(code) {
    this.close();
    if (code === SIGN_IN_AGAIN) return tokenRefused(this.#token, signedOut());
    const wait = RETRY_MS[Math.min(this.#failures++, RETRY_MS.length - 1)];
    this.#after(wait * (0.75 + Math.random() / 2), () => this.#connect());
    this.#options.onTrouble(REASONS[code] ?? t("Connection lost. Reconnecting"));
  }

  #after(ms, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
