// The one way to read from the service, and the one way to write. Addresses are relative, for a proxy's path prefix.

import { Problem, refusal, signedOut } from "./problems.js";
import { session, tokenRefused } from "./session.js";
import { language, t } from "./words.js";

const PATIENCE_MS = 30_000; // Without a byte in either direction.
export const LEARNING_MS = 180_000; // The same, for work that the server has to learn from.

let view = new AbortController();

/** Aborts once the user has gone to another view, or has become another user. */
export const thisView = () => view.signal;

export function leaveView() {
  view.abort();
  view = new AbortController();
}

/** Whether an error only says that nobody wants the reply any more. */
export const isStale = (error) => error.name === "AbortError";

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

/** Resolves to JSON or a blob. It uses XMLHttpRequest because `fetch` doesn't report an upload's progress. */
async function send(method, path, body, { key, signal, onProgress, token = session.token, patience = PATIENCE_MS }) {
  const request = new XMLHttpRequest();
  request.open(method, path);
  request.responseType = "blob";
  request.setRequestHeader("Accept-Language", language);
  if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
  if (key) request.setRequestHeader("Idempotency-Key", key);
  if (body && !(body instanceof FormData)) {
    request.setRequestHeader("Content-Type", "application/json");
    body = JSON.stringify(body);
  }
  let timer;
  const abort = () => request.abort();
  const wait = (ms) => {
    clearTimeout(timer);
    timer = setTimeout(abort, ms);
  };
  request.onprogress = () => wait(PATIENCE_MS);
  request.upload.onprogress = ({ loaded, total }) => {
    wait(loaded < total ? PATIENCE_MS : patience);
    onProgress?.(loaded / total);
  };
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abort);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    wait(body ? PATIENCE_MS : patience);
    request.send(body);
  });
  clearTimeout(timer);
  signal?.removeEventListener("abort", abort);

  const { status, response } = request;
  const isJson = /[/+]json$/.test(response?.type.split(";")[0]) && response.size > 0;
  const reply = isJson ? JSON.parse(await response.text()) : response;
  signal?.throwIfAborted();
  if (status === 0) throw new Problem(t("The server can't be reached. Check the connection, then try again."), {}, true);
  if (status < 300) return reply;
  if (status === 401 && token && token === session.token) {
    tokenRefused(token, signedOut());
    throw new DOMException("Signed out", "AbortError");
  }
  throw refusal({ ...(isJson && reply), status });
}

/** Changes nothing, so it is dropped along with the view that asked. With a `body`, it is a POST. */
export const read = (path, { body, ...options } = {}) =>
  send(body ? "POST" : "GET", path, body, { signal: thisView(), ...options });

export const listThings = async () => (await read(mine("objects"), { patience: LEARNING_MS })).objects;

/**
 * Changes something, once, however often it has to be tried. `action` names what the user is doing, and keeps its key,
 * over a reload too, until the outcome is known. A write outlives its view, but its reply goes to no other user.
 */
export async function write(method, path, body, { action = "", ...options } = {}) {
  const [name, { user }] = [`whatsit.write ${method} ${path} ${action}`, session];
  const key = options.key ?? (sessionStorage[name] ??= newKey());
  let reply, failure;
  try {
    reply = await send(method, path, body, { ...options, key });
  } catch (error) {
    if (method !== "DELETE" || error.facts?.status !== 404) failure = error; // An earlier try has deleted it.
  }
  if (!failure || !(failure.unsure || isStale(failure))) sessionStorage.removeItem(name);
  if (session.user !== user) throw new DOMException("Another user has signed in", "AbortError");
  if (failure?.unsure) failure.message += ` ${t("It may have worked. Trying again won't do it twice.")}`;
  if (failure) throw failure;
  return reply;
}
