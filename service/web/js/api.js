// The service's HTTP routes. Addresses are relative, so the page also works under a proxy's path prefix.

import { session, signOut } from "./session.js";

export const SIGNED_OUT = "This sign-in is not valid any more. Ask for a new link, or paste the key.";

/** A failure whose message is meant for the user. */
export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** A route of the signed-in user. */
export const mine = (...parts) => ["users", session.user, ...parts].map(encodeURIComponent).join("/");

/** A form from `[name, value]` pairs. Empty values are left out, and boxes become JSON. */
export function form(pairs) {
  const data = new FormData();
  for (const [name, value] of pairs) {
    if (value) data.append(name, typeof value === "string" || value instanceof Blob ? value : JSON.stringify(value));
  }
  return data;
}

/** `crypto.randomUUID` is missing on plain HTTP, where teaching from files still has to work. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Resolves to the reply: parsed if it is JSON, otherwise a blob. It uses XMLHttpRequest because `fetch` doesn't
 * report an upload's progress. `key` makes a repeated upload count once.
 */
export async function call(method, path, body, { key, onProgress, token = session.token } = {}) {
  const request = new XMLHttpRequest();
  request.open(method, path);
  request.responseType = "blob";
  request.setRequestHeader("Authorization", `Bearer ${token}`);
  if (key) request.setRequestHeader("Idempotency-Key", key);
  if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  if (body && !(body instanceof FormData)) {
    request.setRequestHeader("Content-Type", "application/json");
    body = JSON.stringify(body);
  }
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });

  const { status, response } = request;
  if (status === 0) throw new Problem("The server can't be reached. Check the connection, then try again.");
  const isJson = /[/+]json$/.test(response?.type.split(";")[0]) && response.size > 0;
  const reply = isJson ? JSON.parse(await response.text()) : response;
  if (status < 300) return reply;
  if (status === 401 && token === session.token) signOut(SIGNED_OUT);
  const detail = status === 401 ? SIGNED_OUT : reply?.detail;
  throw new Problem(detail ?? `The server answered with error ${status}. Try again in a moment.`, status);
}

export const listThings = async () => (await call("GET", mine("objects"))).objects;
