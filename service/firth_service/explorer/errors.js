// Error messages, each with a reason and a next step.

import { fetchReply } from "./api.js";
import { catalog } from "./catalog.js";
import { createButton, createElement, createLink, joinNodes } from "./dom.js";
import { listWords } from "./fields.js";
import { createSuggestions } from "./input-notes.js";
import { amendFragment, buildFragment, reloadRoute } from "./route.js";
import { createError, createQuote, formatPercent } from "./widgets.js";

const createModelLinks = (models) => joinNodes(models.map(({ name }) => createLink(amendFragment({ model: name }), name)));

export function describeMissingPart(part) {
  const models = catalog.models.filter(({ parts }) => parts.includes(part.name));
  return [
    `${catalog.model.id} has no ${part.name} part, which this needs. `, createElement("code", {}, part.command), " adds it. ",
    models.length ? ["Served models that have it: ", createModelLinks(models), "."] : "No served model has it.",
  ];
}

function describeRefusal(model, guess) {
  if (guess) {
    const confidence = guess.confidence === undefined ? "" : `; confidence ${formatPercent(guess.confidence)}`;
    const measures = guess.coverage === undefined ? "" : ` (${formatPercent(guess.coverage)} of its n-grams are known${confidence})`;
    return `and no guess from its spelling was accepted${measures}.`;
  }
  return model.subwords ? "and its spelling gives no guess." : "which has no subwords to guess it from.";
}

// The error names a parameter but not an item of its list, so this looks each item up again.
async function describeUnknownWord(error, context) {
  const { panel, values, model, signal, parameters: { oov, min_coverage } } = context;
  const words = listWords(panel.fields.find(({ name }) => name === error.param), values[error.param]);
  const { answers } = await fetchReply("vector/batch", { queries: words, oov, min_coverage, model: model.id }, signal);
  const word = words[answers.findIndex((answer) => answer.error)];
  const lookUp = (options) => fetchReply("vector", { word, ...options }, signal).then(({ inputs }) => inputs[0], () => undefined);
  const others = catalog.models.filter(({ id }) => id !== model.id);
  const [guess, ...matches] = await Promise.all([
    lookUp({ model: model.id, min_coverage: 0 }), ...others.map(({ id }) => lookUp({ model: id, oov: "error" })),
  ]);
  const knowingModels = others.filter((_, i) => matches[i]?.source === "vocabulary");
  return word && [
    createQuote(word), ` is not in the vocabulary of ${model.id}, `, describeRefusal(model, guess),
    createSuggestions(context, word, error.suggestions),
    knowingModels.length > 0 && [" Served models that have it: ", createModelLinks(knowingModels), "."],
    " You can ", guess && [createLink(amendFragment({ min_coverage: 0, oov: undefined }), "use the guess anyway"), " or "],
    createLink(buildFragment("words"), "browse the vocabulary"), ".",
  ];
}

// `context` is that of the request that failed, or undefined if the catalog did not load.
export async function describeError(error, context) {
  const field = context?.panel.fields.find(({ name }) => name === error.param);
  const explanation = error.code === "unknown_word" && field && await describeUnknownWord(error, context).catch(() => undefined);
  return createError(
    explanation || (field ? error.message.replace(`${field.name}:`, `${field.label}:`) : error.message),
    error.code === "unknown_model" && [". ", createLink(amendFragment({ model: undefined }), "Use the default model"), "."],
    error.isTransient && createButton("Retry", reloadRoute),
  );
}
