// Requests to the service. URLs are relative, so they stay inside a proxy's path prefix.

const TIMEOUT_SECONDS = 20;
const KEY_STORAGE_NAME = "firth-api-key";

// An error body of the API. The codes `cancelled`, `timeout` and `unavailable` arise in the browser.
export class ApiError extends Error {
  constructor(body) {
    super(body.message);
    Object.assign(this, body);
  }

  // Whether the same request may succeed later.
  get isTransient() {
    return ["timeout", "unavailable", "overloaded", "not_ready", "internal"].includes(this.code);
  }
}

export const getApiKey = () => sessionStorage.getItem(KEY_STORAGE_NAME);
export const forgetApiKey = () => sessionStorage.removeItem(KEY_STORAGE_NAME);
// A header cannot hold other characters, and pasting often adds invisible ones.
export const setApiKey = (key) => sessionStorage.setItem(KEY_STORAGE_NAME, key.replace(/[^!-~]/g, ""));

export const buildApiUrl = (path) => new URL(`v1/${path}`, location.href);

// POST `body` as JSON, or GET if there is none. Throw `ApiError` on any failure.
export async function fetchReply(path, body, signal) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), 1000 * TIMEOUT_SECONDS);
  const options = {
    headers: { "content-type": "application/json", ...(getApiKey() && { authorization: `Bearer ${getApiKey()}` }) },
    signal: AbortSignal.any([timeout.signal, signal].filter(Boolean)),
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  };
  let response, reply;
  try {
    response = await fetch(buildApiUrl(path), options);
    reply = await response.json();
  } catch {
    if (signal?.aborted) throw new ApiError({ code: "cancelled", message: "The request was cancelled." });
    if (timeout.signal.aborted) {
      throw new ApiError({ code: "timeout", message: `The service did not answer within ${TIMEOUT_SECONDS} seconds.` });
    }
  } finally {
    clearTimeout(timer);
  }
  if (reply && response.ok) return reply;
  const message = response ? `The service answered with HTTP status ${response.status}.` : "The service cannot be reached.";
  throw new ApiError(reply?.error?.code ? reply.error : { code: "unavailable", message });
}
