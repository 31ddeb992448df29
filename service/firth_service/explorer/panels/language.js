// Panels about running text: spelling, the next word and perplexity.

import { createElement } from "../dom.js";
import { createCsvButton } from "../downloads.js";
import { amendFragment } from "../route.js";
import {
  createCard, createFigure, createGrid, createNote, createNotice, createQuote, createRanking, createWord, createWordLink,
  formatCount, formatNumber, formatPercent,
} from "../widgets.js";

const BITS_PER_NAT = Math.LOG2E, FULL_METER_BITS = 24;
// These queries have no input word to resolve.
const WITHOUT_OOV_OPTIONS = { oov: null, min_coverage: null };

// Return `text` with each correction shown as a deletion and an insertion. Offsets count code points.
function createCorrectedText(text, corrections) {
  const characters = [...text], getSlice = (start, end) => characters.slice(start, end).join("");
  const pieces = corrections.map(({ start, word, results }, i) =>
    [getSlice(corrections[i - 1]?.end, start), createElement("del", {}, word), " ", createElement("ins", {}, results[0].word)]);
  return createElement("p", { class: "text", dir: "auto" }, pieces, getSlice(corrections.at(-1)?.end));
}

export const SPELLING = {
  overrides: WITHOUT_OOV_OPTIONS,
  render: ({ parameters }, { corrections }) => [
    createGrid(createCard(formatCount(corrections.length, "correction"), createCorrectedText(parameters.text, corrections))),
    createGrid(corrections.map(({ word, results }) => createCard(createQuote(word), createRanking(results, { formatScore: formatPercent })))),
    corrections.length > 0 && createNote("Each percentage is the probability that the alternative is what was meant."),
  ],
};

export const NEXT_WORD = {
  description: "The words that are most likely to come next.",
  overrides: { text: { label: "The line so far", isMultiline: false }, prefix: { label: "Next word starts with" }, ...WITHOUT_OOV_OPTIONS },
  render({ parameters: { text = "" } }, { results, unknown, end_probability, unknown_probability }) {
    const createLabel = ({ word }) => createWordLink(word, amendFragment({ text: `${text} ${word}`.trim(), prefix: undefined }));
    return [
      unknown > 0 && createNotice(`The line has ${formatCount(unknown, "word")} that the language model does not know, so it predicts from less context.`),
      createCard("Probability of each next word", [
        createRanking(results, { createLabel, formatScore: formatPercent, getFraction: (score) => score / results[0].score }),
        createNote(`Choose a word to continue. The line ends here with probability ${formatPercent(end_probability)},`,
          ` and continues with an unknown word with probability ${formatPercent(unknown_probability)}.`),
      ], createCsvButton("next-word", results)),
    ];
  },
};

export const PERPLEXITY = {
  description: "How surprising a text is to the language model.",
  overrides: { text: { label: "Text; each line is scored separately" }, ...WITHOUT_OOV_OPTIONS },
  render(_, { perplexity, tokens, unknown }) {
    const results = tokens.map(({ token, logprob, known }) => ({ word: token, score: -logprob * BITS_PER_NAT, known }));
    const createLabel = ({ word, known }) =>
      createElement("span", {}, createWord(word === "</s>" ? "(end of line)" : word), !known && createElement("small", {}, "unknown"));
    const figure = perplexity < 1e9 ? formatNumber(perplexity, 1) : perplexity.toExponential(1);
    return createGrid(
      createCard("Perplexity", [
        createFigure(figure),
        createNote(`Lower is more typical of the training text. On average, the model was as unsure of each token as if it chose among ${figure} equally likely ones.`),
        unknown > 0 && createNote(`The text has ${formatCount(unknown, "unknown token")}.`),
      ]),
      createCard("Surprise at each token, in bits", [
        createRanking(results, { createLabel, formatScore: (bits) => formatNumber(bits, 1), getFraction: (bits) => bits / FULL_METER_BITS }),
        createNote("Each additional bit halves the token's probability."),
      ], createCsvButton("perplexity", tokens)));
  },
};
