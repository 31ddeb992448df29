// The components that answers are made of.

import { createButton, createElement, createLink, setChildren } from "./dom.js";
import { amendFragment, buildFragment, parseRoute } from "./route.js";
import { joinWords } from "./word-list.js";

const COLOR_COUNT = 8, VISIBLE_ROW_COUNT = 20;

export const getColorClass = (index) => `c${index % COLOR_COUNT}`;
export const formatNumber = (value, digits = 2) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }).replace("-", "−");
export const formatPercent = (fraction) =>
  fraction > 0 && fraction < 1e-6 ? "<0.0001%" : fraction.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });
export const formatCount = (count, noun) => `${formatNumber(count, 0)} ${noun}${count === 1 ? "" : "s"}`;

// Return the fragment that shows the neighbours of `word`, with the current options if that panel is open.
export function buildWordFragment(word) {
  const values = { word: joinWords([word]), context: undefined };
  return parseRoute().name === "neighbors" ? amendFragment(values) : buildFragment("neighbors", values);
}

export const createWord = (word) => createElement("bdi", {}, word);
export const createQuote = (word) => createElement("q", {}, createWord(word));
export const createWordLink = (word, fragment = buildWordFragment(word)) => createLink(fragment, createWord(word));
export const createNote = (...children) => createElement("p", { class: "note" }, children);
export const createNotice = (...children) => createElement("p", { class: "notice" }, children);
export const createError = (...children) => createElement("p", { class: "error" }, children);
export const createFigure = (text) => createElement("p", { class: "figure" }, text);
export const createGrid = (...cards) => createElement("div", { class: "cards" }, cards);
export const createChips = (items) => createElement("ul", { class: "chips" }, items.map((item) => createElement("li", {}, item)));

export function createCard(title, children, actions) {
  const heading = createElement("div", { class: "heading" }, createElement("h2", {}, title), actions);
  return createElement("section", { class: "card" }, heading, children);
}

export const createFacts = (pairs) =>
  createElement("dl", {}, pairs.map(([term, value]) => [createElement("dt", {}, term), createElement("dd", {}, value)]));

// Draw a bar from `origin` to `fraction`, both between 0 and 1. An origin above 0 is marked.
export function createMeter(fraction, origin = 0) {
  const end = Math.min(Math.max(fraction, 0), 1);
  const style = `left: ${100 * Math.min(end, origin)}%; width: ${100 * Math.abs(end - origin)}%`;
  return createElement("span", { class: "meter", "aria-hidden": "true" },
    createElement("span", { style }), origin > 0 && createElement("i", { style: `left: ${100 * origin}%` }));
}

// List `results`, which have a `word` and a `score`. A button shows the rows past `rowCount`.
export function createRanking(results, options = {}) {
  const {
    createLabel = ({ word }) => createWordLink(word), formatScore = formatNumber, getFraction = (score) => score,
    origin = 0, colorIndex = 0, rowCount = VISIBLE_ROW_COUNT,
  } = options;
  if (!results.length) return createNote("None.");
  const createRow = (result) => createElement("li", {},
    createLabel(result), createMeter(getFraction(result.score), origin),
    createElement("data", { value: result.score }, formatScore(result.score)));
  const list = createElement("ol", { class: `ranking ${getColorClass(colorIndex)}` }, results.slice(0, rowCount).map(createRow));
  let isExpanded = false;
  const getButtonText = () => (isExpanded ? "Show fewer" : `Show ${formatNumber(results.length - rowCount, 0)} more`);
  const button = createButton(getButtonText(), () => {
    isExpanded = !isExpanded;
    setChildren(list, results.slice(0, isExpanded ? undefined : rowCount).map(createRow));
    button.textContent = getButtonText();
  }, { class: "secondary more" });
  return [list, results.length > rowCount && button];
}

// Return a container that shows the result of `load` once it arrives, or its error and a retry button.
export function createDeferred(load) {
  const container = createElement("div", { class: "deferred" });
  async function fillContainer() {
    container.ariaBusy = true;
    setChildren(container, createNote("Loading…"));
    try {
      setChildren(container, await load());
    } catch (error) {
      if (error.code === "cancelled") return;
      setChildren(container, createError(error.message, error.isTransient && createButton("Retry", fillContainer)));
      if (!error.code) throw error;
    } finally {
      container.ariaBusy = false;
    }
  }
  fillContainer();
  return container;
}
