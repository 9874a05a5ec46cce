// Choosing a new run's texts, and showing how they will be read.

import { get, latestOnly, post, upload } from "./api.js";
import { action, attempt, button, dialog, field, fileButton, fill, menu, own, problem } from "./controls.js";
import { fileSize } from "./words.js";

const ENCODINGS = [
  ["", "Unicode (UTF-8)"],
  ["utf-16", "Unicode (UTF-16)"],
  ["gb18030", "Simplified Chinese (GB)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["cp1252", "Western European (Windows)"],
];

/** `onChange` is given the settings that the service suggests for the texts. */
export function createCorpusPicker(server, onChange) {
  const [card, faults] = [el("div", { role: "status" }), el("div")];
  const look = latestOnly((reading) => get("/corpus", reading));
  const limit = fileSize(server.upload_limit);
  let found;
  const element = el(
    "div",
    null,
    el(
      "div.buttons",
      null,
      fileButton("Upload files", {}, faults, send),
      fileButton("Upload a folder", { webkitdirectory: "" }, faults, send),
      button("Pick texts already here", () => browse(pick)),
      action("Try a sample", faults, async () =>
        pick({ name: "A sample chronicle", path: `${(await post("/examples")).path}/chronicle` }),
      ),
    ),
    el(
      "p.hint",
      null,
      `A text or Word file for each document, or one table with a row for each. Up to ${limit} at once.`,
    ),
    faults,
    card,
  );

  async function send(files) {
    const size = files.reduce((sum, file) => sum + file.size, 0);
    if (size > server.upload_limit)
      throw new Error(`That is ${fileSize(size)}, and at most ${limit} can be uploaded at once.`);
    await pick(await upload(files));
  }

  function pick({ name, path }) {
    return read(name, { path });
  }

  async function read(name, reading) {
    found = null;
    if (!card.contains(document.activeElement)) fill(card, el("p.card", null, "Reading the texts…"));
    faults.replaceChildren();
    found = await look(reading).catch((error) => ({ problem: error.message, columns: [], samples: [], notes: [] }));
    const focused = card.contains(document.activeElement) && document.activeElement.name;
    const setting = (label, key, options, chosen) => {
      const onchange = ({ target }) => read(name, { ...reading, [key]: target.value });
      return field(label, menu(options, chosen ?? "", { name: key, onchange }));
    };
    const columns = [
      ["", found.problem ? "Choose…" : "Found for you"],
      ...found.columns.map((column) => [column, column]),
    ];
    const settings = [
      columns.length > 2 && setting("Column with the text", "text", columns, reading.text ?? found.config?.corpus.text),
      setting("Encoding of the files", "encoding", ENCODINGS, reading.encoding),
    ];
    const view = el(
      "div.card",
      null,
      el("p", null, own("strong", name), found.documents && `: ${counted(found.documents, "document")}`),
      found.problem && problem(inPlainWords(found.problem)),
      el(
        "ul.samples",
        null,
        found.samples.slice(0, 3).map((text) => own("li", text)),
      ),
      found.notes.map((note) => el("p.hint", null, note)),
      el("div.fields", null, settings),
    );
    fill(card, view);
    if (focused) card.querySelector(`[name=${focused}]`)?.focus();
    onChange(found.config);
  }

  function chosen() {
    if (!found?.config)
      throw new Error(found ? "These texts cannot be read yet: see the note at the top." : "First choose your texts.");
    return found.config.corpus;
  }

  return { element, chosen };
}

/** The service names the command's options, for which this page has menus. */
function inPlainWords(message) {
  if (message.includes("--text")) return "Choose the column that holds the text.";
  if (!message.includes("--encoding")) return message;
  return `${message.split(". ")[0]}. Try another encoding below, until the samples read well.`;
}

function browse(pick) {
  const [list, faults] = [el("ul.files"), el("div")];
  const box = dialog("Pick texts already here", [list, faults]);
  show([]);

  function show(trail) {
    return attempt(list, faults, async () => {
      const entries = (await get("/files", { folder: trail.at(-1)?.path })).filter(({ kind }) => kind !== "run");
      const link = (label, onclick, name) => el("button.link", { type: "button", onclick, "aria-label": name }, label);
      const row = (entry) => {
        const use = link(own("span", entry.name), () => (box.close(), pick(entry)));
        if (entry.kind === "file") return el("li", null, use, el("span.count", null, fileSize(entry.size)));
        const inside = link("Look inside", () => show([...trail, entry]), `Look inside ${entry.name}`);
        return el("li", null, use, el("span.count", null, "folder"), inside);
      };
      fill(
        list,
        trail.length &&
          el(
            "li",
            null,
            link(`‹ Out of ${trail.at(-1).name}`, () => show(trail.slice(0, -1))),
          ),
        entries.length ? entries.map(row) : el("li.hint", null, "There are no texts here. Upload some first."),
      );
      list.querySelector("button")?.focus();
    });
  }
}
