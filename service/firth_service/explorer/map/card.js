// The card around a map: its request, legend and controls. It fails independently of the answer.

import { fetchReply } from "../api.js";
import { createButton, createElement } from "../dom.js";
import { saveFile } from "../downloads.js";
import { createCard, createDeferred, createNote, createWord, formatCount, getColorClass } from "../widgets.js";
import { serializeMap } from "./export.js";
import { createMap } from "./map.js";
import { ZOOM_STEP } from "./viewport.js";

const MAX_WORD_COUNT = 150;

function createMapContent(points, { outline = [], legend = [], note }) {
  const overflowNote = createElement("span");
  const { element, svg, viewport } = createMap(points, outline, (count) => {
    overflowNote.textContent = count ? ` Zoom in to see ${formatCount(count, "more label")}.` : "";
  });
  const legendItems = legend.map((word, i) => createElement("li", { class: getColorClass(i) }, createWord(word)));
  const controls = createElement("div", { class: "controls" },
    createButton("+", () => viewport.zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
    createButton("−", () => viewport.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
    createButton("Reset", () => viewport.reset()),
    createButton("Save SVG", () => saveFile("map.svg", "image/svg+xml", serializeMap(svg, legendItems))));
  const legendList = legend.length > 0 && createElement("ul", { class: "legend", "aria-label": "Legend" }, legendItems);
  return [controls, legendList, element, createNote(note, overflowNote)];
}

// Map the resolved `inputs` and the vocabulary `words`. `options` holds the `method`, a `note`,
// and optionally a `legend`, an `outline` and `getColorIndex`, which defaults to a point's cluster.
export function createMapCard(title, { parameters, model, signal }, inputs, words, options) {
  // A word that was encoded in its sentence has no vector that `projection` can look up.
  const mappedInputs = inputs.filter(({ source }) => source !== "context");
  const texts = [...new Set([...mappedInputs.map(({ text }) => text), ...words])];
  const { method, getColorIndex = ({ cluster }) => cluster } = options, { oov, min_coverage } = parameters;
  const note = [
    options.note,
    mappedInputs.length < inputs.length && " The word itself is not drawn, since its vector depends on the sentence.",
    texts.length > MAX_WORD_COUNT && ` Only the first ${MAX_WORD_COUNT} words are drawn.`,
  ];
  return createCard(title, createDeferred(async () => {
    if (!texts.length) return createNote("There are no words to draw.");
    const body = { word: texts.slice(0, MAX_WORD_COUNT), k: 0, method, oov, min_coverage, model: model.id };
    const reply = await fetchReply("projection", body, signal);
    const points = reply.points.map((point) =>
      ({ ...point, colorIndex: getColorIndex(point), isInput: mappedInputs.some(({ word }) => word === point.word) }));
    return createMapContent(points, { ...options, note });
  }));
}
