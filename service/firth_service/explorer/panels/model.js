// Panels about the model itself: its description and its vocabulary.

import { createElement, createLink } from "../dom.js";
import { createCsvButton } from "../downloads.js";
import { formatName } from "../fields.js";
import { amendFragment, buildFragment } from "../route.js";
import { createCard, createChips, createFacts, createGrid, createNote, createWordLink, formatNumber } from "../widgets.js";
import { createTable } from "./plain.js";

const LABELS = { lr: "Learning rate", sample: "Subsampling", tokens: "Corpus tokens", min_count: "Minimum count", refined: "Refined from" };
const VOCABULARY_PAGE_SIZE = 25;

const formatSetting = (value) => (Number.isInteger(value) ? formatNumber(value, 0) : String(value));

function createPartsCard({ model, panels }) {
  const createUses = (part) => {
    const users = [...panels.values()].filter(({ requiredPart }) => requiredPart?.name === part);
    return users.length ? createChips(users.map(({ name, title }) => createLink(buildFragment(name), title))) : "present";
  };
  return createCard("Parts", [
    model.parts.length ? createFacts(model.parts.map((part) => [part, createUses(part)])) : createNote("None."),
    createNote("A part is optional data that some queries need. ", createElement("code", {}, "firth add"), " builds one."),
  ]);
}

function createVersionsCard({ name, version, versions }) {
  const links = versions.toReversed().map((number) => (number === version
    ? createElement("mark", {}, `${name}:${number} (shown)`)
    : createLink(amendFragment({ model: `${name}:${number}` }), `${name}:${number}`)));
  return createCard("Versions", [createChips(links), createNote("Every panel uses the version that you choose, until you choose another.")]);
}

export const MODEL_PANEL = {
  name: "model",
  title: "About the model",
  description: "How the model was made, and its parts and versions.",
  fields: [],
  render(context) {
    const { model } = context;
    const summary = createFacts([
      ["Words", formatNumber(model.words, 0)],
      ["Dimensions", String(model.dim)],
      ["Text dimensions", String(model.embedding_dim)],
      ["Subwords", model.subwords ? `${model.subwords} characters` : "none"],
      ["Search", model.index === "exact" ? "exact" : `${model.index}, recall@10 ${formatNumber(100 * model.recall.words, 1)}%`],
      ["Content id", createElement("code", {}, model.content_id)],
      ["Created", new Date(1000 * model.created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })],
    ]);
    const settings = Object.entries({ method: model.method, ...model.training });
    const training = createFacts(settings.map(([key, value]) => [LABELS[key] ?? formatName(key), formatSetting(value)]));
    return [createGrid(createCard(model.id, summary), createCard("Training", training)), createGrid(createPartsCard(context), createVersionsCard(model))];
  },
};

export const VOCABULARY = {
  title: "Vocabulary",
  overrides: { prefix: { label: "Starts with" }, limit: { defaultValue: String(VOCABULARY_PAGE_SIZE) }, oov: null, min_coverage: null },
  buildRequest: ({ parameters }) => ({ path: "words", body: { limit: VOCABULARY_PAGE_SIZE, ...parameters } }),
  render({ request: { body: { limit, offset = 0 } } }, { words }) {
    const createCell = (key, value) => (key === "word" ? createWordLink(value) : value === null ? "unknown" : formatNumber(value, 0));
    const pageLinks = [
      offset > 0 && createLink(amendFragment({ offset: Math.max(offset - limit, 0) }), "Previous page"),
      words.length === limit && createLink(amendFragment({ offset: offset + limit }), "Next page"),
    ].filter(Boolean);
    return createCard("Words", [words.length ? createTable(words, createCell) : createNote("None."), pageLinks.length > 0 && createChips(pageLinks)],
      createCsvButton("words", words));
  },
};
