// The page's state: a panel name and form values. It is in the URL fragment, which no server logs.

// Values that every link keeps.
const PERSISTENT_NAMES = ["model", "map"];

export function parseRoute() {
  const [name, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { name: name || "home", values: Object.fromEntries(new URLSearchParams(query)) };
}

// An array value repeats its name. Empty values are omitted.
export function buildQueryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value !== undefined && value !== "")));
}

export function buildFragment(name, values = {}) {
  const current = parseRoute().values;
  const persistent = Object.fromEntries(PERSISTENT_NAMES.map((key) => [key, current[key]]));
  const query = buildQueryString({ ...persistent, ...values });
  return query ? `#${name}?${query}` : `#${name}`;
}

// Return the current fragment with `changes` applied to its values.
export function amendFragment(changes) {
  const { name, values } = parseRoute();
  return buildFragment(name, { ...values, ...changes });
}

export const reloadRoute = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function navigateTo(fragment) {
  if (location.hash === fragment) reloadRoute();
  else location.hash = fragment;
}
