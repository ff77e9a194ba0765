// Building and finding elements. Strings become text nodes, so a user's words are never read as markup.

export const $ = (id) => document.getElementById(id);

/** Makes an element. A key with a hyphen, or `role`, is an attribute; any other is a property. */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "role") made.setAttribute(key, value);
    else made[key] = value;
  }
  made.append(...children.filter(Boolean));
  return made;
}

/** A small button that shows `text`, and has a fuller `label` that tells a screen reader which row it is in. */
export function rowButton(text, label, onclick, className = "") {
  const properties = { type: "button", className: `small ${className}`, "aria-label": label, onclick };
  return element("button", properties, text);
}

/** Shows a blob in an image, and frees the one that it showed before. Resolves to whether the browser can draw it. */
export async function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
  return image.decode().then(() => true, () => false);
}

/** Takes the files out of a file input, so that choosing the same ones again is still a change. */
export function takeFiles(input) {
  const files = [...input.files];
  input.value = "";
  return files;
}

export function focusHeading() {
  document.querySelector("section:not([hidden]) h1").focus();
}
