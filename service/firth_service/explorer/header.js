// The header's controls: the model, its version and the API key.

import { forgetApiKey, getApiKey, setApiKey } from "./api.js";
import { catalog, clearCatalog, getModelName, getReference } from "./catalog.js";
import { createOptions, findElement, setChildren } from "./dom.js";
import { readForm } from "./form.js";
import { amendFragment, navigateTo, reloadRoute } from "./route.js";

const [modelSelect, versionSelect, keyForm, forgetButton] = ["#model", "#version", "#key", "#forget"].map(findElement);

// Select `value`, adding it if the URL names something that `choices` lacks.
function fillSelect(select, choices, value, text) {
  setChildren(select, createOptions(choices.some(([choice]) => choice === value) ? choices : [...choices, [value, text]]));
  select.value = value;
}

export function showHeader(values) {
  const reference = getReference(values) ?? "", name = getModelName(reference);
  const current = catalog.models.find((model) => model.name === name);
  const versions = (current?.versions ?? []).toReversed().map((version) => [`${name}:${version}`, String(version)]);
  findElement("#selectors").hidden = catalog.models.length === 0;
  forgetButton.hidden = !getApiKey();
  fillSelect(modelSelect, catalog.models.map((model) => [model.name, model.name]), name, name);
  const currentChoice = [name, current ? `current (${current.version})` : "current"];
  fillSelect(versionSelect, [currentChoice, ...versions], reference, reference.slice(name.length));
}

export function showKeyForm(isVisible) {
  keyForm.hidden = !isVisible;
  if (isVisible) keyForm.elements.key.focus();
}

for (const select of [modelSelect, versionSelect]) {
  select.addEventListener("change", () => navigateTo(amendFragment({ ...readForm(), model: select.value })));
}
keyForm.addEventListener("submit", (event) => {
  event.preventDefault();
  setApiKey(keyForm.elements.key.value);
  keyForm.reset();
  reloadRoute();
});
forgetButton.addEventListener("click", () => {
  forgetApiKey();
  clearCatalog();
  reloadRoute();
});
