// The similarity of several texts, from their embeddings.

import { createElement } from "../dom.js";
import { createCsvButton } from "../downloads.js";
import { createCard, createGrid, createNote, createNotice, createQuote, createRanking, createWord, formatNumber } from "../widgets.js";

const MAX_TEXT_COUNT = 30, VISIBLE_PAIR_COUNT = 6;
// The share of the accent colour in a cell whose cosine is 1. More would reduce the text's contrast.
const MAX_SHADE_PERCENT = 45;

const splitLines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const computeDotProduct = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

function createMatrix(items) {
  const createCell = (cosine) => createElement("td",
    { style: `background: color-mix(in srgb, var(--accent) ${MAX_SHADE_PERCENT * Math.max(cosine, 0)}%, transparent)` }, formatNumber(cosine));
  const header = createElement("tr", {}, createElement("th", { scope: "col" }, "Text"),
    items.map(({ index }) => createElement("th", { scope: "col" }, String(index + 1))));
  const rows = items.map(({ index, text, embedding }) => createElement("tr", {},
    createElement("th", { scope: "row" }, `${index + 1}. `, createWord(text)),
    items.map((other) => createCell(computeDotProduct(embedding, other.embedding)))));
  return createElement("div", { class: "matrix", tabindex: 0, role: "group", "aria-label": "Cosine of each pair" },
    createElement("table", {}, createElement("thead", {}, header), createElement("tbody", {}, rows)));
}

function renderTexts({ request, values }, { data }) {
  const items = data.map((item) => ({ ...item, text: request.body.input[item.index] }));
  const usable = items.filter((item) => !item.unusable);
  const pairs = usable
    .flatMap((a, i) => usable.slice(i + 1).map((b) => ({ a: a.text, b: b.text, score: computeDotProduct(a.embedding, b.embedding) })))
    .sort((first, second) => second.score - first.score);
  const createLabel = ({ a, b }) => createElement("span", { class: "texts" }, createWord(a), createWord(b));
  return [
    splitLines(values.text).length > MAX_TEXT_COUNT && createNotice(`Only the first ${MAX_TEXT_COUNT} texts are compared.`),
    items.filter((item) => item.unusable).map(({ text }) => createNotice(createQuote(text), " is left out, because the model knows none of its words.")),
    pairs.length === 0 ? createNotice("Enter at least two texts that the model can use, one on each line.") : [
      createGrid(createCard("Closest pairs", createRanking(pairs, { createLabel, rowCount: VISIBLE_PAIR_COUNT }), createCsvButton("texts", pairs))),
      createGrid(createCard("All pairs", [createMatrix(usable), createNote("Scores are cosines: 1 is the same direction, and 0 is unrelated.")])),
    ],
  ];
}

export function defineTextsPanel(schema) {
  const example = schema.paths["/v1/embeddings"].post.requestBody.content["application/json"].examples.texts.value.input.join("\n");
  return {
    name: "texts",
    title: "Texts",
    description: "Which of several texts are close in meaning.",
    fields: [{ name: "text", label: "Texts, one on each line", kind: "text", example, defaultValue: "", minItems: 1, isPrimary: true, isRequired: true, isMultiline: true }],
    buildRequest: ({ values, model }) =>
      ({ path: "embeddings", body: { input: splitLines(values.text).slice(0, MAX_TEXT_COUNT), model: model.id }, requiresPost: true }),
    render: renderTexts,
  };
}
