// A word's neighbours in two served models or versions, side by side.

import { fetchReply } from "../api.js";
import { createElement, setChildren } from "../dom.js";
import { createInputNotes } from "../input-notes.js";
import { amendFragment } from "../route.js";
import { createCard, createDeferred, createNote, createRanking, createWordLink } from "../widgets.js";

const NEIGHBOR_COUNT = 15;

// Return the other models' current versions, and then all remaining versions.
function listOtherVersions({ model, models }) {
  const versions = models.flatMap(({ name, versions }) => versions.toReversed().map((version) => `${name}:${version}`));
  const others = [...new Set([...models.map(({ id }) => id), ...versions])].filter((id) => id !== model.id);
  return others.length ? others : [model.id];
}

function createSharedRanking(results, sharedWords) {
  const createLabel = ({ word }) => {
    const link = createWordLink(word, amendFragment({ word }));
    return sharedWords.has(word) ? createElement("span", {}, createElement("mark", {}, link)) : link;
  };
  return createRanking(results, { createLabel });
}

export const defineComparisonPanel = (wordField) => ({
  name: "compare",
  title: "Compare",
  description: "A word's neighbours in two served models or versions, side by side.",
  fields: [
    { ...wordField, kind: "word", label: "Word" },
    {
      name: "other", label: "Compare with", kind: "choice", choices: [], defaultValue: "", isPrimary: true, isClientOnly: true,
      listChoices: (catalog) => listOtherVersions(catalog).map((id) => [id, id]),
    },
  ],
  buildRequest: ({ parameters }) => ({ path: "neighbors", body: { ...parameters, k: NEIGHBOR_COUNT } }),
  render(context, reply) {
    const otherVersions = listOtherVersions(context);
    const other = otherVersions.includes(context.values.other) ? context.values.other : otherVersions[0];
    const firstList = createElement("div", {}, createSharedRanking(reply.results, new Set()));
    const secondList = createDeferred(async () => {
      const otherReply = await fetchReply("neighbors", { ...context.request.body, model: other }, context.signal);
      const [words, otherWords] = [reply, otherReply].map(({ results }) => new Set(results.map(({ word }) => word)));
      const shared = words.intersection(otherWords);
      setChildren(firstList, createSharedRanking(reply.results, shared));
      return [
        createSharedRanking(otherReply.results, shared),
        createNote(`The lists share ${shared.size} of ${words.size} words, which are highlighted. Scores from different models are not comparable.`),
        createInputNotes(otherReply, { ...context, model: { id: other } }),
      ];
    });
    return [
      other === reply.model && createNote("Only one version of one model is served, so both lists are the same."),
      createElement("div", { class: "pair" }, createCard(reply.model, firstList), createCard(other, secondList)),
    ];
  },
});
