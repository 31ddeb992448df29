// Panels that score or describe words.

import { createElement, joinNodes } from "../dom.js";
import { createCsvButton } from "../downloads.js";
import { formatName } from "../fields.js";
import { amendFragment } from "../route.js";
import {
  createCard, createChips, createFigure, createGrid, createMeter, createNote, createNotice, createQuote, createRanking, createWord,
  createWordLink, formatNumber,
} from "../widgets.js";

const AFFECT_POLES = { valence: ["unpleasant", "pleasant"], arousal: ["calm", "excited"], dominance: ["controlled", "in control"] };
const RELATION_NOTES = { synonyms: "The same meaning.", antonyms: "The opposite meaning.", hypernyms: "A more general meaning." };

// Label the ends of a meter, and the fraction `origin` of its length.
const createScaleLabels = (low, middle, high, origin = 0.5) => createElement("p", { class: "scale" },
  createElement("span", {}, low), createElement("span", { class: "origin", style: `left: ${100 * origin}%` }, middle), createElement("span", {}, high));

const NOTES_BY_METRIC = {
  cosine: "1 is the same direction, and 0 is unrelated. Opposites often score high, because they are used alike.",
  dot: "The dot product grows with the vectors' lengths, so it has no fixed range.",
};

export const SIMILARITY = {
  description: "How close two words are.",
  overrides: {
    a: { label: "Word", kind: "word" },
    b: { label: "Other word", kind: "word" },
    context: { label: "In this sentence" },
    context_b: { label: "Sentence for the other word" },
  },
  render: ({ parameters: { metric = "cosine" } }, { similarity, distance }) => createCard(metric === "cosine" ? "Cosine" : "Similarity", [
    createFigure(formatNumber(similarity)),
    metric === "cosine" && [createMeter((similarity + 1) / 2, 0.5), createScaleLabels("−1", "0", "1")],
    createNote(NOTES_BY_METRIC[metric] ?? `The word mover's distance is ${formatNumber(distance)}.`),
  ]),
};

export const ODD_ONE_OUT = {
  description: "The word that fits a list least.",
  overrides: { word: { label: "Three or more words, with commas" } },
  render: (_, { results }) => createGrid(
    results.length > 0 && createCard("Odd one out", createFigure(createWord(results[0].word))),
    createCard("Fit", [createRanking(results), createNote("Each word's cosine with the mean of them all, lowest first.")], createCsvButton("odd-one-out", results))),
};

export const NGRAMS = {
  title: "N-grams",
  description: "The character n-grams from which a vector can be guessed for an unknown word.",
  overrides: { word: { label: "Word, known or not" }, context: null, normalize: null, encoding_format: null, explain: null },
  buildRequest: ({ parameters }) => ({ path: "vector", body: { ...parameters, explain: true } }),
  render: (_, { ngrams }) => createCard("Character n-grams", ngrams.length === 0 ? createNote("This model has no subwords.") : [
    createChips(ngrams.map(({ ngram, known }) => createElement(known ? "mark" : "s", {}, createElement("code", {}, ngram)))),
    createNote(`${ngrams.filter(({ known }) => known).length} of ${ngrams.length} occur in the vocabulary; the rest are struck out. < and > mark the word's ends.`),
  ]),
};

export const SENSES = {
  description: "A word's neighbours grouped by sense, and the sense that a sentence uses.",
  overrides: { context: { label: "In this sentence" } },
  render: ({ parameters }, { senses, active }) => [
    parameters.context && active === null && createNotice("No sense can be chosen: the sentence has too few informative words that the model knows."),
    createGrid(senses.map(({ results }, i) =>
      createCard([`Sense ${i + 1} `, i === active && createElement("mark", {}, "in this sentence")], createRanking(results, { colorIndex: i })))),
    createNote("Senses are clusters of the word's neighbours, so one that the corpus rarely uses may be missing. Scores are cosines with the word."),
  ],
};

export const AXIS = {
  description: "Words on a scale between two poles.",
  overrides: { word: { label: "Words, with commas" }, low: { label: "Low pole" }, high: { label: "High pole" } },
  render({ parameters: { low, high } }, { results }) {
    const extent = results.reduce((most, { score }) => Math.max(most, Math.abs(score)), 1);
    const createPole = (words) => joinNodes(words.map(createWord));
    return createCard("Position on the axis", [
      createElement("div", { class: "axis" }, createScaleLabels(["← ", createPole(low)], "0", [createPole(high), " →"])),
      createRanking(results, { origin: 0.5, getFraction: (score) => (score / extent + 1) / 2 }),
      createNote("The low pole scores −1 and the high pole 1. A word at 0 is equally near to both."),
    ], createCsvButton("axis", results));
  },
};

export const AFFECT = {
  description: "How pleasant, exciting and dominant a word is predicted to feel.",
  render: ({ model }, reply) => createGrid(Object.entries(reply.scales).map(([name, { lowest, highest, mean }]) => {
    const toFraction = (value) => (highest > lowest ? (value - lowest) / (highest - lowest) : 0.5), [low, high] = AFFECT_POLES[name];
    return createCard(formatName(name), [
      createFigure(formatNumber(reply[name])),
      createMeter(toFraction(reply[name]), toFraction(mean)),
      createScaleLabels(formatNumber(lowest, 1), `mean ${formatNumber(mean, 1)}`, formatNumber(highest, 1), toFraction(mean)),
      createNote(`From ${low} to ${high}. Predictions correlate with held-out ratings at ${formatNumber(model.affect[name])}.`),
    ]);
  })),
};

export const RELATIONS = {
  description: "A word's synonyms, antonyms and hypernyms in WordNet.",
  overrides: { word: { label: "Word" } },
  render: ({ parameters }, reply) => (reply.lemmas.length === 0 ? createNotice("WordNet does not have ", createQuote(parameters.word), ".") : [
    createGrid(createCard("Dictionary forms", createChips(reply.lemmas.map((word) => createWordLink(word, amendFragment({ word })))))),
    createGrid(Object.entries(RELATION_NOTES).map(([name, note]) => createCard(formatName(name), [createRanking(reply[name]), createNote(note)]))),
    createNote("WordNet supplies the words. Each score is the model's cosine with your word, which is higher for words that are used alike, even antonyms."),
  ]),
};
