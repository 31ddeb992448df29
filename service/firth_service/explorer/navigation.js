// The list of panels. Its links carry the current word, and what was typed in each panel before.

import { catalog } from "./catalog.js";
import { createElement, findElement, setAttributes, setChildren } from "./dom.js";
import { formatWords, isWordField, listWords } from "./fields.js";
import { readForm } from "./form.js";
import { buildFragment, parseRoute } from "./route.js";

const navigation = findElement("#panels"), menuButton = findElement("#menu");
const draftsByPanel = new Map(), linksByPanel = new Map();
let currentWord, shownPanels;

const findWordField = (panel) => panel.fields.find((field) => field.isPrimary && isWordField(field) && field.name !== "prefix");

function buildPanelFragment(panel) {
  const { map, ...draft } = draftsByPanel.get(panel.name) ?? {}, field = findWordField(panel);
  if (!field || !currentWord || listWords(field, draft[field.name])[0] === currentWord) return buildFragment(panel.name, draft);
  // A sentence belongs to the previous word.
  for (const { name, kind } of panel.fields) if (kind === "text") delete draft[name];
  return buildFragment(panel.name, { ...draft, [field.name]: formatWords(field, [currentWord]) });
}

function updateLinks() {
  const { name } = parseRoute(), panel = catalog.panels.get(name);
  if (panel) {
    const values = readForm(), field = findWordField(panel);
    draftsByPanel.set(name, values);
    currentWord = (field && listWords(field, values[field.name])[0]) ?? currentWord;
  }
  for (const other of catalog.panels.values()) {
    setAttributes(linksByPanel.get(other.name), { href: buildPanelFragment(other), "aria-current": other === panel && "page" });
  }
  findElement("#brand").href = buildFragment("home");
}

function createPanelLink(panel) {
  if (!linksByPanel.has(panel.name)) linksByPanel.set(panel.name, createElement("a"));
  const link = linksByPanel.get(panel.name);
  setChildren(link, panel.title, !panel.isAvailable(catalog.model) && createElement("small", {}, " no data"));
  return createElement("li", {}, link);
}

export function showNavigation() {
  if (shownPanels !== catalog.panels) {
    const groups = Map.groupBy(catalog.panels.values(), (panel) => panel.group);
    setChildren(navigation, [...groups].map(([group, panels]) => createElement("div", {},
      createElement("p", {}, group), createElement("ul", {}, panels.map(createPanelLink)))));
    shownPanels = catalog.panels;
  }
  updateLinks();
}

function setMenuOpen(isOpen) {
  menuButton.ariaExpanded = isOpen;
  navigation.classList.toggle("open", isOpen);
}

findElement("#query").addEventListener("input", updateLinks);
menuButton.addEventListener("click", () => setMenuOpen(menuButton.ariaExpanded !== "true"));
navigation.addEventListener("click", ({ target }) => target.closest("a") && setMenuOpen(false));
