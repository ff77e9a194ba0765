// The files in a drop. A folder gives its videos and photos at any depth.

const MORE_MEDIA = /\.(heic|heif|mov|mkv|mts|3gp)$/i; // Some systems know no type for these.

const isMedia = ({ type, name }) => /^(image|video)\//.test(type) || MORE_MEDIA.test(name);

async function mediaIn(folder) {
  const reader = folder.createReader();
  const next = () => new Promise((resolve) => reader.readEntries(resolve, () => resolve([])));
  const files = [];
  for (let batch = await next(); batch.length; batch = await next()) {
    for (const entry of batch.filter(({ name }) => !name.startsWith("."))) {
      if (entry.isDirectory) files.push(...(await mediaIn(entry)));
      else files.push(await new Promise((resolve, reject) => entry.file(resolve, reject)));
    }
  }
  return files.filter(isMedia);
}

/** Call it during the drop event: the browser empties the transfer afterwards. */
export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? mediaIn(entry) : item.getAsFile();
  });
  return (await Promise.all(found)).flat();
}
