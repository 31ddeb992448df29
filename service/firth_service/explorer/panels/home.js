// The first screen: what the page is, and an example of each panel that the model supports.

import { createElement } from "../dom.js";
import { getExampleValues } from "../fields.js";
import { buildFragment } from "../route.js";
import { createNote, createWord, formatCount } from "../widgets.js";

function createExample(panel) {
  const values = getExampleValues(panel.fields), text = Object.values(values).join(" · ");
  return text && createElement("li", {}, createElement("a", { href: buildFragment(panel.name, values), class: "card" },
    createElement("strong", {}, panel.title), createElement("span", {}, panel.description), createWord(text)));
}

export const defineHomePanel = (wordField) => ({
  name: "home",
  title: "Overview",
  heading: "Explore what a model knows about words",
  description: "A word embedding model gives every word a vector, so that words which are used alike lie close together. Type a word to see its neighbours, or open an example.",
  target: "neighbors",
  fields: [wordField],
  render: ({ model, panels }) => [
    createNote(`These examples come from ${model.id}, which has ${formatCount(model.words, "word")} in ${formatCount(model.dim, "dimension")}.`),
    createElement("ul", { class: "examples" }, [...panels.values()].filter((panel) => panel.name !== "home" && panel.isAvailable(model)).map(createExample)),
  ],
});
