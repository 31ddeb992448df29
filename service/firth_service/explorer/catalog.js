// What the service offers: its models, and the panels for one version of a model.

import { ApiError, fetchReply } from "./api.js";
import { buildPanels } from "./panels/registry.js";
import { buildQueryString } from "./route.js";

// The last successful replies, which keep the form usable while the service is down.
export const catalog = { models: [], defaultReference: undefined, model: undefined, panels: new Map() };

export function clearCatalog() {
  Object.assign(catalog, { models: [], defaultReference: undefined, model: undefined, panels: new Map() });
}

export const getReference = (values) => values.model || catalog.defaultReference;

// Return the model name of `reference`, without a version or a content id.
export function getModelName(reference = "") {
  return catalog.models.some(({ name }) => name === reference) ? reference : reference.replace(/[:@][^:@]*$/, "");
}

export async function refreshModels(signal) {
  const reply = await fetchReply("models", undefined, signal);
  catalog.models = reply.data;
  catalog.defaultReference = reply.default ?? reply.data[0]?.name;
}

export async function refreshPanels(reference, signal) {
  if (!reference) throw new ApiError({ code: "not_ready", message: "The service has no model that is ready." });
  const model = catalog.models.find((info) => [info.name, info.id].includes(reference))
    ?? await fetchReply(`models/${encodeURIComponent(reference)}`, undefined, signal);
  if (model.id !== catalog.model?.id) {
    catalog.panels = buildPanels(await fetchReply(`openapi.json?${buildQueryString({ model: model.id })}`, undefined, signal));
  }
  catalog.model = model;
}
