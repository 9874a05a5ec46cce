// Taking the taxonomy away.

import { download, query } from "./api.js";
import { action, fill, problem } from "./controls.js";

const FILES = new Map([
  ["report.html", ["Report", "The explorer as one file, to keep or to send. It opens in any browser, offline."]],
  ["xlsx", ["Excel workbook", "The categories and their passages, to sort and count."]],
  ["csv", ["Table of categories (CSV)", "One row for each category, for any spreadsheet."]],
  ["assignments", ["Table of passages (CSV)", "One row for each passage, with its document and its category."]],
  ["markdown", ["Outline (Markdown)", "The tree with its definitions, as plain text."]],
  ["skos", ["Thesaurus (SKOS)", "For library catalogues and linked data."]],
  ["jsonld", ["Thesaurus (SKOS as JSON-LD)", "The same, for the web."]],
  ["graphml", ["Network (GraphML)", "To draw the tree in Gephi or yEd."]],
  ["json", ["The tree as data (JSON)", "For programs, or to extend in a later run."]],
  [
    "assignments.jsonl",
    ["Every passage as data (JSON Lines)", "Each with its document, its place there, and its category."],
  ],
]);

export function downloadsTab(session, tree) {
  const body = el("div");

  function item(address, [title, use]) {
    const faults = el("div.faults");
    const control = action("Download", faults, () => download(address));
    control.ariaLabel = `Download: ${title}`;
    return el("li", null, el("span", null, el("strong", null, title), el("span.hint", null, use)), control, faults);
  }

  const countsItem = ({ name }) =>
    item(`${session.path}/counts?${query({ by: name })}`, [
      `Categories by ${columnName(name)} (Excel)`,
      `One row for each category, with its number and its share in each ${columnName(name)}.`,
    ]);

  function show() {
    const { run, path, server } = session;
    if (run.state !== "done")
      return fill(body, el("p.lead", null, "The files can be downloaded once the run has finished."));
    const offered = new Map([
      ...run.downloads
        .filter((name) => FILES.has(name))
        .map((name) => [name, `${path}/downloads/${encodeURIComponent(name)}`]),
      ...server.formats.map((format) => [format, `${path}/export?${query({ format })}`]),
    ]);
    const names = [...new Set([...FILES.keys(), ...offered.keys()])].filter((name) => offered.has(name));
    const items = names.map((name) => item(offered.get(name), FILES.get(name) ?? [name, ""]));
    fill(
      body,
      el("p.lead", null, "Each file holds the latest tree, with your changes."),
      el("ul.downloads", null, items),
    );
    // The tree, which names the groups, may take a moment to read.
    tree.latest().then(
      ({ columns }) => items[names.indexOf("xlsx")].after(...columns.map(countsItem)),
      (error) => body.append(problem(error.message)),
    );
  }

  return createTab(
    "download",
    "Download",
    el("div.page", null, el("div", null, el("h2", null, "Download"), body)),
    show,
  );
}
