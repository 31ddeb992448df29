// Renders the page from its URL. A form or a link only changes the fragment, which triggers a render.

import { ApiError, fetchReply, forgetApiKey, getApiKey } from "./api.js";
import { catalog, clearCatalog, getReference, refreshModels, refreshPanels } from "./catalog.js";
import { showCommand } from "./command.js";
import { createElement, findElement, setChildren } from "./dom.js";
import { describeError, describeMissingPart } from "./errors.js";
import { buildParameters, isMissing } from "./fields.js";
import { focusForm, readForm, showForm } from "./form.js";
import { showHeader, showKeyForm } from "./header.js";
import { createInputNotes } from "./input-notes.js";
import { showNavigation } from "./navigation.js";
import { parseRoute } from "./route.js";
import { createError, createNotice } from "./widgets.js";

const [main, heading, status, answer] = ["main", "h1", "#status", "#answer"].map(findElement);
let renderController, shownPanelName;

// Return the panel of `route`, and the request that its values make, if they are complete.
function buildContext({ name, values }, signal) {
  const panel = catalog.panels.get(name) ?? catalog.panels.get("home");
  if (!panel) return undefined;
  const parameters = { ...buildParameters(panel.fields, values), model: getReference(values) };
  const context = { panel, values, parameters, signal, model: catalog.model, models: catalog.models, panels: catalog.panels };
  const isComplete = !panel.fields.some((field) => isMissing(field, values[field.name]));
  return { ...context, request: isComplete && panel.buildRequest?.(context) };
}

// Show everything but the answer. The form gets `formValues`.
function showLayout(route, context, formValues) {
  const panel = context?.panel;
  document.title = [route.values.word, panel?.title, "Firth"].filter(Boolean).join(" · ");
  heading.textContent = panel?.heading ?? panel?.title ?? "Firth";
  findElement("#description").textContent = panel?.description ?? "";
  showHeader(route.values);
  showForm(panel, formValues);
  showNavigation();
  showCommand(context?.request);
  if (panel?.name === shownPanelName) return;
  shownPanelName = panel?.name;
  setChildren(answer);
  scrollTo(0, 0);
  // On a touch screen, focusing a text box would cover the answer with the keyboard.
  heading.focus({ preventScroll: true });
  if (!matchMedia("(pointer: coarse)").matches) focusForm();
}

// Return the children of the status region and of the answer.
async function runPanel(context) {
  const { panel, request, values, model, signal } = context;
  const parts = [panel.requiredPart, ...panel.fields.map((field) => values[field.name] && field.requiredPart)];
  const missingPart = parts.find((part) => part && !model.parts.includes(part.name));
  if (missingPart) return [createNotice(describeMissingPart(missingPart))];
  if (!panel.buildRequest) return [undefined, panel.render(context)];
  if (!request) return [undefined, createElement("p", { class: "empty" }, "Fill in the form and choose Show, or choose Example.")];
  const reply = await fetchReply(request.path, request.body, signal);
  const error = reply.answers?.find((item) => item.error)?.error;
  if (error) throw new ApiError(error);
  return [createInputNotes(reply, context), panel.render(context, reply)];
}

function requestApiKey(route) {
  const message = getApiKey() ? createError("The service rejected that API key.") : createNotice("This service requires an API key.");
  forgetApiKey();
  clearCatalog();
  showLayout(route);
  showKeyForm(true);
  return message;
}

async function renderPage() {
  renderController?.abort();
  const { signal } = (renderController = new AbortController()), route = parseRoute();
  let context = buildContext(route, signal), content;
  const hadPanel = Boolean(context);
  showLayout(route, context, route.values);
  main.ariaBusy = true;
  setChildren(status, createElement("p", { class: "progress" }, "Loading…"));
  try {
    await refreshModels(signal);
    showKeyForm(false);
    showHeader(route.values);
    await refreshPanels(getReference(route.values), signal);
    context = buildContext(route, signal);
    // The user may have typed while the catalog was loading.
    showLayout(route, context, hadPanel ? readForm() : route.values);
    content = await runPanel(context);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) reportError(error);
    content = [error.code === "unauthorized" ? requestApiKey(route) : await describeError(error, context)];
  }
  if (signal.aborted) return;
  const wasFocused = answer.contains(document.activeElement);
  setChildren(status, content[0]);
  setChildren(answer, content[1]);
  // The focused link was removed, so keyboard navigation continues from the new answer.
  if (wasFocused) answer.focus({ preventScroll: true });
  if (wasFocused && status.getBoundingClientRect().top < 0) scrollTo(0, 0);
  main.ariaBusy = false;
}

addEventListener("hashchange", renderPage);
renderPage();
