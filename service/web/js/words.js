// The page's language. A message is looked up by its English text, in the service's gettext files.

let messages = new Map();

export let language = "en";
export let languages = { en: "English" };

/** The message in the page's language, with each `{name}` filled in. */
export const t = (message, values = {}) =>
  (messages.get(message) ?? message).replace(/{(\w+)}/g, (_, name) => values[name]);

/** The language as this browser's region writes and speaks it. */
export const locale = () => navigator.languages.find((tag) => tag.split("-")[0] === language) ?? language;

export const when = (time) => new Date(time).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "medium" });

const UNITS = { day: 86_400, hour: 3600, minute: 60 };

/** Such as "20 minutes ago". */
export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, length] = Object.entries(UNITS).find(([, length]) => seconds >= length) ?? [];
  return unit ? new Intl.RelativeTimeFormat(locale()).format(-Math.round(seconds / length), unit) : t("just now");
}

/** With no language `wanted`, the browser's is used. The page stays English if the words don't come. */
export async function loadWords(wanted) {
  const headers = { "Accept-Language": wanted || navigator.languages.join() };
  const reply = await fetch("words", { headers, signal: AbortSignal.timeout(10_000) })
    .then((response) => response.json())
    .catch(() => null);
  if (!reply?.messages) return;
  ({ language, languages } = reply);
  messages = new Map(Object.entries(reply.messages));
  document.documentElement.lang = language;

  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    text.data = messages.get(text.data.trim().replace(/\s+/g, " ")) ?? text.data;
  }
  for (const name of ["aria-label", "alt"]) {
    for (const one of document.querySelectorAll(`[${name}]`)) one.setAttribute(name, t(one.getAttribute(name)));
  }
}
