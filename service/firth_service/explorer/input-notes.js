// Notes on how each input got its vector, with a spelling suggestion where the service has one.

import { fetchReply } from "./api.js";
import { createElement, joinNodes, setChildren } from "./dom.js";
import { formatWords, isWordField, listWords } from "./fields.js";
import { amendFragment } from "./route.js";
import { createNotice, createQuote, createWordLink, formatPercent } from "./widgets.js";

const MAX_NOTE_COUNT = 8;

function describeGuess({ coverage, confidence }) {
  const measure = confidence === undefined ? `${formatPercent(coverage)} of its n-grams are known` : `confidence ${formatPercent(confidence)}`;
  return ` is not in the vocabulary, so its vector is a guess from its spelling (${measure}).`;
}

const describeMissing = (missing) => missing.length > 0 && [" Ignored, as unknown: ", joinNodes(missing.map(createQuote)), "."];

function describeMean({ word, missing }) {
  const tokens = joinNodes(word.split(" ").map(createQuote));
  return [" is not in the vocabulary, so its vector is ", word.includes(" ") ? "the mean of " : "that of ", tokens, ".", describeMissing(missing)];
}

const DESCRIBERS = {
  vocabulary: ({ text, word }) => text !== word && [" was found as ", createQuote(word), "."],
  spelling: ({ word }) => [" was corrected to ", createQuote(word), "."],
  context: () => " was encoded in its sentence.",
  subwords: describeGuess,
  tokens: describeMean,
  text: ({ missing = [] }) => missing.length > 0 && [" was read as a text.", describeMissing(missing)],
};

// Link each of `words` to the current route with only `text` replaced.
export function createSuggestions({ panel, values }, text, words) {
  function buildReplacement(replacement) {
    const changes = panel.fields.filter(isWordField).map((field) =>
      [field.name, formatWords(field, listWords(field, values[field.name]).map((word) => (word === text ? replacement : word)))]);
    return amendFragment(Object.fromEntries(changes));
  }
  return words.length > 0 && [" Did you mean ", joinNodes(words.map((word) => createWordLink(word, buildReplacement(word)))), "?"];
}

async function appendCorrection(context, input, container) {
  const body = { word: input.text, oov: "spelling", model: context.model.id };
  // The answer is complete without a suggestion, so a failure is not reported.
  const corrected = (await fetchReply("vector", body, context.signal).catch(() => undefined))?.inputs[0];
  if (corrected && corrected.word !== input.word) setChildren(container, createSuggestions(context, input.text, [corrected.word]));
}

export function createInputNotes(reply, context) {
  const inputs = (reply.answers ?? [reply]).flatMap((answer) => answer.inputs ?? []);
  const described = [...new Map(inputs.map((input) => [input.text, input])).values()].filter((input) => DESCRIBERS[input.source]?.(input));
  const notes = described.slice(0, MAX_NOTE_COUNT).map((input) => {
    const suggestion = createElement("span");
    if (input.source === "subwords" || input.source === "tokens") appendCorrection(context, input, suggestion);
    return createNotice(createQuote(input.text), DESCRIBERS[input.source](input), suggestion);
  });
  return [notes, described.length > notes.length && createNotice(`${described.length - notes.length} more inputs are not in the vocabulary as typed.`)];
}
