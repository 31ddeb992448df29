// Element builders. Strings always become text nodes, so a word is never parsed as markup.

export const findElement = (selector) => document.querySelector(selector);

// Flatten nested arrays, and drop the falsy values that conditional expressions leave.
const listChildren = (children) => [children].flat(Infinity).filter(Boolean);

export const setChildren = (node, ...children) => node.replaceChildren(...listChildren(children));

// Set each attribute, except those whose value is undefined or false. A function is an event handler.
export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  return node;
}

// A `tag` with the prefix `svg:` is created in the SVG namespace.
export function createElement(tag, attributes = {}, ...children) {
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  setChildren(node, children);
  return setAttributes(node, attributes);
}

export const createButton = (text, onclick, attributes = {}) =>
  createElement("button", { type: "button", class: "secondary", onclick, ...attributes }, text);

export const createLink = (href, ...children) => createElement("a", { href }, children);

// `choices` holds [value, text] pairs.
export const createOptions = (choices) => choices.map(([value, text]) => createElement("option", { value }, text));

export const joinNodes = (nodes, separator = ", ") => nodes.map((node, i) => [i > 0 && separator, node]);
