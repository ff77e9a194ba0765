// What this device remembers: who is signed in, and how they like to be spoken to.

function remembered(key, defaults) {
  const values = { ...defaults, ...JSON.parse(localStorage.getItem(key)) };
  return new Proxy(values, {
    set(_, name, value) {
      values[name] = value;
      localStorage.setItem(key, JSON.stringify(values));
      return true;
    },
  });
}

const NOBODY = { token: null, user: null, operator: false };

export const session = remembered("whatsit.session", NOBODY);

export const preferences = remembered("whatsit.preferences", {
  speech: true,
  rate: 1.2,
  beeps: true,
  vibration: true,
  camera: null,
});

/** Forgets the secret. `reason` is shown on the sign-in form. */
export function signOut(reason = "") {
  Object.assign(session, NOBODY);
  dispatchEvent(new CustomEvent("signedout", { detail: reason }));
}

/** The secret travels in the fragment, which a browser sends to no server. */
export function signInLink(address, token, user) {
  const link = new URL(address);
  link.hash = new URLSearchParams({ token, user });
  return link.href;
}

/** The token and user in a sign-in link or its fragment; null if the text is no such link. */
export function readLink(text) {
  if (!text.includes("#")) return null;
  const fields = new URLSearchParams(text.slice(text.indexOf("#") + 1));
  return fields.get("token") ? { token: fields.get("token"), user: fields.get("user") } : null;
}
