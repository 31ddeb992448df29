// The panels: one for each query in the OpenAPI schema, and a few that combine queries.
//
// A query needs no entry here. An entry of CUSTOMIZATIONS may replace any property of its panel:
//   overrides                 properties of the fields, by parameter name; null removes a field
//   extraFields               fields that are not parameters of the query
//   note, formatTitle(item)   for the plain rendering: an explanation, and the title of a nested list
//   buildRequest(context)     returns {path, body}
//   render(context, reply)    returns the elements of the answer

import { defineField, formatName } from "../fields.js";
import { formatPercent } from "../widgets.js";
import { defineComparisonPanel } from "./comparison.js";
import { defineHomePanel } from "./home.js";
import { NEXT_WORD, PERPLEXITY, SPELLING } from "./language.js";
import { AFFECT, AXIS, NGRAMS, ODD_ONE_OUT, RELATIONS, SENSES, SIMILARITY } from "./meaning.js";
import { MODEL_PANEL, VOCABULARY } from "./model.js";
import { ANALOGY, FIELD, NEIGHBORS } from "./neighbors.js";
import { renderPlainReply } from "./plain.js";
import { defineTextsPanel } from "./texts.js";

const CUSTOMIZATIONS = {
  neighbors: NEIGHBORS, similarity: SIMILARITY, analogy: ANALOGY, "odd-one-out": ODD_ONE_OUT, vector: NGRAMS,
  senses: SENSES, field: FIELD, axis: AXIS, affect: AFFECT, relations: RELATIONS,
  spelling: SPELLING, "next-word": NEXT_WORD, perplexity: PERPLEXITY, words: VOCABULARY,
  expand: { title: "Expansion", overrides: { text: { isMultiline: false } } },
  association: {
    description: "Whether the targets X are nearer to the attributes A, rather than B, than the targets Y are. Separate words with commas.",
    overrides: { x: { label: "Targets X" }, y: { label: "Targets Y" }, a: { label: "Attributes A" }, b: { label: "Attributes B" } },
    note: "A positive effect size means that X is nearer to A, and Y to B. The p value is the chance of so large an effect if the targets were grouped at random.",
  },
  contexts: {
    description: "The context words that mark a word, or that two words share.",
    overrides: { other: { label: "Other word" } },
    note: "The score is pointwise mutual information: how much more often than by chance the words occur together. The probability is that the pair is real and not noise.",
  },
  topics: {
    formatTitle: ({ id, share }) => `Topic ${id} · ${formatPercent(share)}`,
    overrides: { word: { label: "Or a word" }, text: { label: "Text", isMultiline: false } },
    note: "A share is the topic's part of the text, word or corpus. A score is the word's probability in the topic.",
  },
};
// A panel that is not listed joins the group "More".
const NAMES_BY_GROUP = {
  Start: ["home"],
  Words: ["neighbors", "similarity", "analogy", "odd-one-out", "vector"],
  Meaning: ["senses", "field", "axis", "association", "affect", "relations", "contexts"],
  Text: ["texts", "spelling", "expand", "topics", "next-word", "perplexity"],
  Models: ["model", "words", "compare"],
};
// The neighbours panel draws this query.
const HIDDEN_QUERY = "projection";

function defineQueryPanel(name, operation) {
  const { overrides = {}, extraFields = [], ...customization } = CUSTOMIZATIONS[name] ?? {};
  const parameters = operation.parameters.filter((parameter) => parameter.name !== "model" && overrides[parameter.name] !== null);
  return {
    name,
    title: formatName(name),
    description: operation.summary,
    requiredPart: operation["x-required-part"],
    fields: [...parameters.map((parameter) => defineField(parameter, overrides[parameter.name])), ...extraFields],
    buildRequest: (context) => ({ path: name, body: context.parameters }),
    render: renderPlainReply,
    ...customization,
  };
}

// Return the panels by name, in the order of the navigation.
export function buildPanels(schema) {
  const operations = Object.entries(schema.paths).filter(([path, { get }]) => get?.tags.includes("Queries") && path !== `/v1/${HIDDEN_QUERY}`);
  const queryPanels = operations.map(([path, { get }]) => defineQueryPanel(path.replace("/v1/", ""), get));
  const wordField = queryPanels.find(({ name }) => name === "neighbors").fields.find(({ name }) => name === "word");
  const panels = [defineHomePanel(wordField), defineTextsPanel(schema), defineComparisonPanel(wordField), MODEL_PANEL, ...queryPanels];
  const groupsByName = new Map(Object.entries(NAMES_BY_GROUP).flatMap(([group, names]) => names.map((name) => [name, group])));
  const order = [...new Set([...groupsByName.keys(), ...panels.map(({ name }) => name)])];
  return new Map(panels.toSorted((a, b) => order.indexOf(a.name) - order.indexOf(b.name)).map((panel) => [panel.name, {
    target: panel.name,
    group: groupsByName.get(panel.name) ?? "More",
    isAvailable: ({ parts }) => !panel.requiredPart || parts.includes(panel.requiredPart.name),
    ...panel,
  }]));
}
