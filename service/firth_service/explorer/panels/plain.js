// Renders any query's reply from the shape of its values.

import { createElement } from "../dom.js";
import { createCsvButton } from "../downloads.js";
import { formatName } from "../fields.js";
import { createCard, createFigure, createGrid, createNote, createRanking, createWordLink, formatNumber, formatPercent } from "../widgets.js";

const IGNORED_KEYS = new Set(["model", "inputs", "exact"]);
const FRACTION_KEYS = new Set(["share", "probability", "confidence"]);

function formatValue(key, value) {
  if (typeof value !== "number") return typeof value === "string" ? value : JSON.stringify(value);
  if (FRACTION_KEYS.has(key)) return formatPercent(value);
  return value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 });
}

const formatEntries = (record) => Object.entries(record).filter(([, value]) => value !== null).map(([key, value]) =>
  (typeof value === "string" ? value : `${key.replaceAll("_", " ")} ${formatValue(key, value)}`)).join(", ");

// The scores' range is not known, so bars are relative to the largest magnitude.
function createRelativeRanking(results) {
  const largest = results.reduce((most, { score }) => Math.max(most, Math.abs(score)), 0) || 1;
  const origin = results.some(({ score }) => score < 0) ? 0.5 : 0;
  return createRanking(results, {
    origin,
    getFraction: (score) => origin + ((1 - origin) * score) / largest,
    formatScore: (score) => formatNumber(score, largest < 0.1 ? 4 : 3),
    createLabel: ({ word, score, ...rest }) =>
      createElement("span", {}, createWordLink(word), Object.keys(rest).length > 0 && createElement("small", {}, formatEntries(rest))),
  });
}

export function createTable(records, createCell = formatValue) {
  const keys = Object.keys(records[0]);
  return createElement("table", {},
    createElement("thead", {}, createElement("tr", {}, keys.map((key) => createElement("th", { scope: "col" }, formatName(key))))),
    createElement("tbody", {}, records.map((record) =>
      createElement("tr", {}, keys.map((key) => createElement("td", {}, createCell(key, record[key])))))));
}

function renderList(key, items, { name, formatTitle = formatEntries }) {
  const title = formatName(key);
  if (!items.length) return createCard(title, createNote("None."));
  if (items[0].results) {
    return items.map(({ results, ...rest }) => createCard(formatTitle(rest), createRelativeRanking(results)));
  }
  const records = items.map((item) => (typeof item === "object" ? item : { [key]: item }));
  const isRanking = "word" in records[0] && "score" in records[0];
  return createCard(title, isRanking ? createRelativeRanking(records) : createTable(records), createCsvButton(name, records));
}

export function renderPlainReply({ panel }, reply) {
  const entries = Object.entries(reply).filter(([key, value]) => !IGNORED_KEYS.has(key) && value !== null);
  const { lists = [], scalars = [] } = Object.groupBy(entries, ([, value]) => (Array.isArray(value) ? "lists" : "scalars"));
  const scalarCards = scalars.map(([key, value]) =>
    createCard(formatName(key), typeof value === "number" ? createFigure(formatValue(key, value)) : formatValue(key, value)));
  const listCards = lists.map(([key, items]) => renderList(key, items, panel));
  return [scalarCards, listCards].filter((cards) => cards.length).map((cards) => createGrid(cards)).concat(panel.note && createNote(panel.note));
}
