// Exporting and importing things.

import { form, listThings, mine, read, thisView, write } from "../api.js";
import { $, element, takeFiles } from "../dom.js";
import { handler, notify, withProgress } from "../feedback.js";
import { Problem } from "../problems.js";
import { session } from "../session.js";
import { t } from "../words.js";
import { ask } from "./dialog.js";

const TRANSFER_MS = 900_000; // A large import is learnt whole before it is answered.

function choice(type, value, words, checked = false) {
  return element("label", { className: "choice" }, element("input", { type, name: "choice", value, checked }), words);
}

const chosen = (choices) => choices.filter(({ control }) => control.checked).map(({ control }) => control.value);

async function download(ids = []) {
  notify(t("Exporting."));
  const query = new URLSearchParams(ids.map((id) => ["object_id", id]));
  const href = URL.createObjectURL(await read(`${mine("export")}?${query}`, { patience: TRANSFER_MS }));
  element("a", { href, download: `whatsit-${session.user}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  notify(t("The export is in your downloads."));
}

$("export").onclick = handler(() => download());

$("export-some").onclick = handler(async () => {
  const choices = (await listThings()).map(({ id, name }) => choice("checkbox", id, name));
  if (!choices.length) throw new Problem(t("There is nothing to export yet."));
  const action = () => {
    if (!chosen(choices).length) throw new Problem(t("Choose at least one thing."));
  };
  if (await ask({ title: t("Which things?"), content: choices, confirm: t("Export"), action })) {
    await download(chosen(choices));
  }
});

async function importFile(file, clash) {
  const body = form([["file", file], ["clash", clash]]);
  const options = { action: [file.name, file.size, clash].join(), patience: TRANSFER_MS };
  const send = (more) => write("POST", mine("import"), body, { ...options, ...more });
  const { objects } = await withProgress($("import-progress"), send);
  const names = objects.map(({ name }) => name).join(", ");
  notify(names ? t("Imported: {names}.", { names }) : t("There was no new thing to import."));
}

const importChosen = handler(async ({ file }) => {
  const view = thisView();
  try {
    await importFile(file, "refuse");
  } catch (error) {
    if (error.facts?.code !== "name_taken") throw error;
    const text = t("You already have things with these names: {names}.", { names: error.facts.names.join(", ") });
    if (view.aborted) throw new Problem(`${text} ${t("Nothing was imported.")}`);
    const choices = [
      choice("radio", "skip", t("Keep mine, and skip those"), true),
      choice("radio", "rename", t("Keep both, and add a number to the new names")),
    ];
    if (await ask({ title: t("Some names are taken"), text, content: choices, confirm: t("Import"), action() {} })) {
      await importFile(file, chosen(choices)[0]);
    } else notify(t("Nothing was imported."));
  }
});

$("import").onchange = () => {
  const [file] = takeFiles($("import"));
  if (file) importChosen({ file });
};
