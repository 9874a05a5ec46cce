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
  let found, asUnicode;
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
    if (!reading.encoding) asUnicode = found.problem ?? "";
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
      found.problem && problem(inPlainWords(found.problem, reading.encoding ? asUnicode : null)),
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

/** Which file could not be decoded, without the advice that follows. */
const undecoded = (message) => /^(.*?)(?:\. Save it as UTF-8|, but `--encoding`)/s.exec(message ?? "")?.[1];

/**
 * The service names the command's options, for which this page has menus.
 * Once another encoding is chosen, `asUnicode` is what it said of UTF-8.
 */
export function inPlainWords(message, asUnicode) {
  if (message.includes("--text")) return "Choose the column that holds the text.";
  const [fault, first] = [undecoded(message), undecoded(asUnicode)];
  if (!fault) return message.replace("set `--encoding` to its encoding", "choose its encoding below");
  if (asUnicode === "") return `${fault}. As Unicode, the samples could be read: choose that again.`;
  const file = (words) => words.split(/, line \d+ | is marked as /)[0];
  // Another file fails now, which was never at fault.
  if (first && file(first) !== file(fault))
    return (
      `The files do not all have this encoding: ${fault}.\n` +
      `As Unicode, it was another file that failed: ${first}.\n` +
      `If the rest are Unicode, save ${file(first)} as UTF-8, and choose your texts again.`
    );
  return (
    `${fault}.\n` +
    "If only that file differs, save it as UTF-8 in a text editor, and choose your texts again.\n" +
    "If all the files are like it, try another “Encoding of the files”, until the samples read well."
  );
}

function browse(pick) {
  const [list, faults] = [el("ul.files"), el("div")];
  const box = dialog("Pick texts already here", [list, faults]);
  show([]);

  function show(trail) {
    return attempt(list, faults, async () => {
      const entries = (await get("/files", { folder: trail.at(-1)?.path })).filter(({ kind }) => kind !== "run");
      const link = (label, onclick) => el("button.link", { type: "button", onclick }, label);
      const row = (entry) => {
        const use = () => (box.close(), pick(entry));
        if (entry.kind === "file")
          return el("li", null, link(own("span", entry.name), use), el("span.count", null, fileSize(entry.size)));
        const named = (label, onclick) =>
          Object.assign(button(label, onclick), { ariaLabel: `${label}: ${entry.name}` });
        const inside = named("Look inside", () => show([...trail, entry]));
        return el("li", null, own("span", `${entry.name}/`), inside, named("Use all of it", use));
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
