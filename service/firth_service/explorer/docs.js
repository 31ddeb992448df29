// Swagger UI. With an API key, it loads the schema whose examples come from the served models.

import { fetchReply, forgetApiKey, getApiKey, setApiKey } from "./api.js";

let loadedKey;

async function loadServedExamples() {
  // Replacing the schema calls `onComplete`, which authorizes again.
  if (getApiKey() === loadedKey) return;
  loadedKey = getApiKey();
  const schema = await fetchReply("openapi.json").catch(() => undefined);
  // The schema's server URL is relative to its own location, which is one level down.
  if (schema) ui.specActions.updateSpec(JSON.stringify({ ...schema, servers: [{ url: "." }] }));
}

const authorizeAndReload = (authorize) => (payload) => {
  setApiKey(payload.key.value);
  loadServedExamples();
  return authorize(payload);
};
const logOutAndForget = (logOut) => (payload) => {
  forgetApiKey();
  return logOut(payload);
};

const ui = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#docs",
  deepLinking: true,
  validatorUrl: null,
  plugins: [{ statePlugins: { auth: { wrapActions: { authorize: authorizeAndReload, logout: logOutAndForget } } } }],
  onComplete: () => getApiKey() && ui.preauthorizeApiKey("key", getApiKey()),
});
