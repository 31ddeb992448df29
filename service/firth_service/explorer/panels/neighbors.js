// Panels that show a ranking beside a map: neighbours, analogy and semantic field.

import { createElement } from "../dom.js";
import { createCsvButton } from "../downloads.js";
import { createMapCard } from "../map/card.js";
import { createCard, createNote, createRanking, createWord, getColorClass } from "../widgets.js";

// The default number of neighbours: for one word, and for each of several.
const SINGLE_WORD_K = 30, MULTIPLE_WORD_K = 10;
const LIST_ROW_COUNT = 18;

const MAP_FIELD = {
  name: "map", label: "Map", kind: "choice", choices: [["tsne", "t-SNE"], ["pca", "PCA"]], defaultValue: "tsne", isPrimary: true, isClientOnly: true,
};
const SCORE_NOTE = "Scores are cosines: 1 is the same direction, and 0 is unrelated.";

const getWords = (items) => items.map(({ word }) => word);
const createColumns = (mapCard, listCard) => createElement("div", { class: "beside" }, listCard, mapCard);

function renderRankingWithMap(title, context, { inputs, results }) {
  const options = { method: context.values.map, note: "Nearby words are similar, and colours are clusters. Choose a word to see its neighbours." };
  return createColumns(
    createMapCard("Map", context, inputs, getWords(results), options),
    createCard(title, [createRanking(results, { rowCount: LIST_ROW_COUNT }), createNote(SCORE_NOTE)], createCsvButton(context.panel.name, results)));
}

function renderGroupsWithMap(context, answers) {
  const inputs = answers.map(({ inputs: [input] }) => input);
  const records = answers.flatMap(({ results }, i) => results.map((result) => ({ input: inputs[i].word, ...result })));
  // An input keeps its own colour. A word in several lists gets that of the nearest input.
  const nearestFirst = [...inputs.map(({ word }) => ({ input: word, word })), ...records.toSorted((a, b) => b.score - a.score)];
  const options = {
    method: context.values.map,
    legend: getWords(inputs),
    getColorIndex: (point) => getWords(inputs).indexOf(nearestFirst.find(({ word }) => word === point.word)?.input),
    note: "Each word has the colour of the input that it is nearest to.",
  };
  const rowCount = Math.max(Math.floor(LIST_ROW_COUNT / answers.length) - 2, 3);
  const lists = answers.map(({ results }, i) =>
    [createElement("h3", { class: getColorClass(i) }, createWord(inputs[i].word)), createRanking(results, { colorIndex: i, rowCount })]);
  return createColumns(
    createMapCard("Map", context, inputs, getWords(nearestFirst.slice(inputs.length)), options),
    createCard("Nearest words", [lists, createNote(SCORE_NOTE)], createCsvButton("neighbors", records)));
}

export const NEIGHBORS = {
  title: "Neighbours",
  description: "The words nearest to a word. Separate several words with commas to map them together.",
  overrides: {
    word: { label: "Words", kind: "list", isRequired: true },
    context: { label: "In this sentence" },
    k: { defaultValue: "" },
    positive: null,
    negative: null,
  },
  extraFields: [MAP_FIELD],
  buildRequest({ parameters: { word: words, ...options }, panel }) {
    const limitK = (k) => Math.min(k, panel.fields.find(({ name }) => name === "k").limits.max);
    if (words.length === 1) return { path: "neighbors", body: { word: words[0], k: limitK(SINGLE_WORD_K), ...options } };
    return { path: "neighbors/batch", body: { queries: words, k: limitK(MULTIPLE_WORD_K), ...options }, requiresPost: true };
  },
  render: (context, reply) => (reply.answers ? renderGroupsWithMap(context, reply.answers) : renderRankingWithMap("Nearest words", context, reply)),
};

export const FIELD = {
  overrides: { word: { label: "Seed words, with commas" } },
  extraFields: [MAP_FIELD],
  render: (context, reply) => renderRankingWithMap("Semantic field", context, reply),
};

export const ANALOGY = {
  description: "The word that relates to the third as the second relates to the first.",
  overrides: { a: { label: "This" }, b: { label: "is to" }, c: { label: "as this is to what?" } },
  render(context, { inputs, results }) {
    const [a, b, c] = getWords(inputs), best = getWords(results.slice(0, 1));
    const options = {
      method: "pca",
      outline: [a, b, ...best, c],
      getColorIndex: ({ word }) => Number(best.includes(word)),
      note: "The nearer the shape is to a parallelogram, the better the analogy holds.",
    };
    return createColumns(
      createMapCard("Parallelogram", context, inputs, best, options),
      createCard("Answers", createRanking(results), createCsvButton("analogy", results)));
  },
};
