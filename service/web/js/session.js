// What this device remembers: who is signed in, and how they like to be spoken to. All its tabs share both.

const SESSION = "whatsit.session";
const PREFERENCES = "whatsit.preferences";
const NOBODY = { token: null, user: null, operator: false };
const DEFAULTS = { speech: true, rate: 1.2, beeps: true, vibration: true, cameraChoice: null, language: "" };

const stored = (key) => JSON.parse(localStorage.getItem(key));

export const session = { ...NOBODY, ...stored(SESSION) };

export const preferences = new Proxy(DEFAULTS, {
  get: (_, name) => stored(PREFERENCES)?.[name] ?? DEFAULTS[name],
  set(_, name, value) {
    localStorage.setItem(PREFERENCES, JSON.stringify({ ...stored(PREFERENCES), [name]: value }));
    return true;
  },
});

function adopt(detail) {
  Object.assign(session, NOBODY, stored(SESSION));
  dispatchEvent(new CustomEvent("userchanged", { detail }));
}

/** Safari empties a page's storage after a week away, and a home-screen app starts with none. A cookie outlasts both. */
function cookie(method, token = "") {
  const headers = { "X-Whatsit-Page": "1", Authorization: `Bearer ${token}` };
  return fetch("session/token", { method, headers, keepalive: true, signal: AbortSignal.timeout(10_000) })
    .then((response) => response.json())
    .catch(() => ({}));
}

export const renewCookie = () => (session.token && !session.operator ? cookie("POST", session.token) : cookie("DELETE"));

/** The cookie's token, if the storage is empty. Signing out leaves a mark there, so it can't be undone this way. */
export const recoverToken = async () => (stored(SESSION) ? null : (await cookie("GET")).token);

/** `detail` is `{ notice }` or `{ problem }`, to be told once the page has changed. */
export function setSession(next, detail = {}) {
  localStorage.setItem(SESSION, JSON.stringify(next));
  adopt(detail);
  renewCookie();
}

export const signOut = (detail) => setSession(NOBODY, detail);

/** The server has refused `token`. A newer sign-in, perhaps from another tab, is left alone. */
export function tokenRefused(token, problem) {
  if (token === stored(SESSION)?.token) signOut({ problem });
  else if (token === session.token) adopt({});
}

addEventListener("storage", ({ key }) => {
  const { token, user } = { ...NOBODY, ...stored(SESSION) };
  if ([SESSION, null].includes(key) && (token !== session.token || user !== session.user)) adopt({});
});
