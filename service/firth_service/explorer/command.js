// The curl command that repeats the panel's request.

import { buildApiUrl, getApiKey } from "./api.js";
import { findElement } from "./dom.js";
import { buildQueryString } from "./route.js";

// Proxies commonly refuse longer URLs.
const MAX_URL_LENGTH = 2000;
const CONFIRMATION_MILLISECONDS = 2000;

const code = findElement("#command code"), button = findElement("#command button");
let confirmationTimer;

const quoteForShell = (text) => `'${String(text).replaceAll("'", "'\\''")}'`;

function formatCommand({ path, body, requiresPost }) {
  const program = getApiKey() ? 'curl -H "Authorization: Bearer $FIRTH_API_KEY"' : "curl";
  const url = buildApiUrl(`${path}?${buildQueryString(body)}`);
  if (!requiresPost && url.href.length <= MAX_URL_LENGTH) return `${program} ${quoteForShell(url)}`;
  return `${program} ${quoteForShell(buildApiUrl(path))} -H 'Content-Type: application/json' -d ${quoteForShell(JSON.stringify(body))}`;
}

export function showCommand(request) {
  findElement("#command").hidden = !request;
  code.textContent = request ? formatCommand(request) : "";
}

// Return whether the command was copied. Pages served over plain HTTP have no `navigator.clipboard`.
async function copyCommand() {
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    return true;
  } catch {
    return document.execCommand("copy");
  }
}

button.addEventListener("click", async () => {
  button.textContent = (await copyCommand()) ? "Copied" : "Press Ctrl+C";
  clearTimeout(confirmationTimer);
  confirmationTimer = setTimeout(() => (button.textContent = "Copy"), CONFIRMATION_MILLISECONDS);
});
