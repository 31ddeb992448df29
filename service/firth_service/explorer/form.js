// The query form. Its controls are rebuilt only for another panel, so the caret and the focus stay.

import { fetchReply } from "./api.js";
import { catalog } from "./catalog.js";
import { createButton, createElement, createOptions, findElement, setAttributes, setChildren } from "./dom.js";
import { formatWords, getExampleValues, isMissing, isWordField, listWords } from "./fields.js";
import { buildFragment, navigateTo } from "./route.js";

const COMPLETION_COUNT = 8;

const form = findElement("#query");
let currentPanel, completionController;

const getControl = (field) => form.elements.namedItem(field.name);

function createControl(field) {
  const attributes = { name: field.name, title: field.description };
  if (field.choices) return createElement("select", attributes);
  if (field.kind === "number") return createElement("input", { ...attributes, type: "number", ...field.limits });
  return createElement(field.isMultiline ? "textarea" : "input", {
    ...attributes,
    required: field.isRequired,
    rows: field.isMultiline && 4,
    list: isWordField(field) && "completions",
    autocomplete: "off", autocapitalize: "none", spellcheck: "false", dir: "auto",
  });
}

function createLabel(field) {
  const suffix = field.isPrimary && !field.isRequired && !field.choices ? " (optional)" : "";
  const className = field.isMultiline ? "multiline" : field.kind;
  return createElement("label", { class: className }, field.label + suffix, createControl(field));
}

function buildForm({ fields }) {
  const options = fields.filter((field) => !field.isPrimary);
  const showExample = () => navigateTo(buildFragment(currentPanel.target, getExampleValues(currentPanel.fields)));
  setChildren(form, fields.length > 0 && [
    fields.filter((field) => field.isPrimary).map(createLabel),
    createElement("button", {}, "Show"),
    createButton("Example", showExample),
    options.length > 0 && createElement("details", {},
      createElement("summary", {}, "Options"), createElement("div", {}, options.map(createLabel))),
  ]);
}

function updateControl(field, value) {
  const control = getControl(field), choices = field.listChoices?.(catalog) ?? field.choices;
  if (choices) setChildren(control, createOptions(choices));
  else setAttributes(control, { placeholder: field.isPrimary ? field.example : field.defaultValue });
  const text = choices ? [value, field.defaultValue].find((item) => choices.some(([choice]) => choice === item)) ?? choices[0][0] : value ?? "";
  // Assigning even an equal value would move the caret.
  if (control.value !== text) control.value = text;
  control.setCustomValidity("");
  const isAvailable = !field.requiredPart || catalog.model.parts.includes(field.requiredPart.name);
  control.closest("label").hidden = !isAvailable && !value;
}

export const focusForm = () => form.querySelector("input, textarea")?.focus({ preventScroll: true });

// Show the fields of `panel` with `values`. Without a panel, empty the form.
export function showForm(panel, values) {
  if (panel?.name !== currentPanel?.name) buildForm(panel ?? { fields: [] });
  currentPanel = panel;
  for (const field of panel?.fields ?? []) updateControl(field, values[field.name]);
  const optionCount = panel?.fields.filter((field) => !field.isPrimary && values[field.name]).length;
  form.querySelector("summary")?.replaceChildren(optionCount ? `Options (${optionCount} set)` : "Options");
}

// Return what the form holds now, submitted or not. A value at its default is undefined.
export function readForm() {
  const readValue = (field) => (getControl(field).value === field.defaultValue ? undefined : getControl(field).value);
  return Object.fromEntries((currentPanel?.fields ?? []).map((field) => [field.name, readValue(field)]));
}

async function updateCompletions(field, text) {
  completionController?.abort();
  const { signal } = (completionController = new AbortController());
  const words = listWords(field, text), prefix = words.pop();
  const body = { prefix, limit: COMPLETION_COUNT, model: catalog.model.id };
  const reply = prefix && await fetchReply("words", body, signal).catch(() => undefined);
  if (signal.aborted) return;
  const completions = (reply?.words ?? []).map(({ word }) => [formatWords(field, [...words, word])]);
  setChildren(findElement("#completions"), createOptions(completions));
}

form.addEventListener("input", ({ target }) => {
  target.setCustomValidity("");
  if (target.list) updateCompletions(currentPanel.fields.find(({ name }) => name === target.name), target.value);
});
form.addEventListener("change", ({ target }) => {
  if (target.matches("select") && form.checkValidity()) form.requestSubmit();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
// A closed <details> would hide the browser's message about an invalid option.
form.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const values = readForm(), missing = currentPanel.fields.find((field) => isMissing(field, values[field.name]));
  if (missing) {
    const expected = missing.minItems > 1 ? `at least ${missing.minItems} words, separated by commas` : "a value";
    getControl(missing).setCustomValidity(`Enter ${expected}.`);
    form.reportValidity();
  } else {
    navigateTo(buildFragment(currentPanel.target, values));
  }
});
