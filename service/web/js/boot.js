// Fetches the page's words first, since the other modules use them as they load.

import { preferences } from "./session.js";
import { loadWords } from "./words.js";

await loadWords(preferences.language);
await import("./main.js");
