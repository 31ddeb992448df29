// Saving answers as files.

import { createButton, createElement } from "./dom.js";

const URL_LIFETIME_MILLISECONDS = 60_000;

export function saveFile(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MILLISECONDS);
}

function formatCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet evaluates a cell with one of these prefixes as a formula.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

// `records` are objects with the same keys. The byte order mark tells Excel that the file is UTF-8.
export function createCsvButton(name, records) {
  const formatCsv = () => [Object.keys(records[0]), ...records.map(Object.values)].map((row) => `${row.map(formatCell)}\r\n`).join("");
  return records.length > 0 && createButton("Save CSV", () => saveFile(`${name}.csv`, "text/csv", `\ufeff${formatCsv()}`));
}
