// A map as a standalone SVG file.

import { createElement } from "../dom.js";
import { LABEL_HEIGHT } from "./labels.js";
import { cleanText } from "./map.js";

const COPIED_PROPERTIES = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "font-family", "font-size", "font-weight",
];
const LEGEND_INDENT = 12;

// The file has no style sheet, so each element's computed style becomes attributes.
function copyShape(node) {
  const copy = node.cloneNode(true), style = getComputedStyle(node);
  for (const name of COPIED_PROPERTIES) copy.setAttribute(name, style.getPropertyValue(name));
  // Not every editor supports `paint-order`, without which the outline covers the text.
  if (node.matches("text")) copy.setAttribute("stroke", "none");
  return copy;
}

// `legendItems` are the elements of the legend, which is written under the map.
export function serializeMap(svg, legendItems) {
  const { width, height } = svg.getBoundingClientRect(), totalHeight = height + LABEL_HEIGHT * legendItems.length;
  const background = getComputedStyle(svg.closest(".card")).backgroundColor;
  const shapes = [...svg.querySelectorAll("polygon, line, circle, text")].filter((node) => !node.hasAttribute("display"));
  const legend = legendItems.map((item, i) => {
    const { color, fontFamily } = getComputedStyle(item), y = height + LABEL_HEIGHT * (i + 0.5);
    return createElement("svg:text", { x: LEGEND_INDENT, y, fill: color, "font-family": fontFamily, "font-size": 14 }, `● ${cleanText(item.textContent)}`);
  });
  const root = createElement("svg:svg", { width, height: totalHeight, viewBox: `0 0 ${width} ${totalHeight}` },
    createElement("svg:rect", { width, height: totalHeight, fill: background }),
    createElement("svg:svg", { width, height }, shapes.map(copyShape)), legend);
  return new XMLSerializer().serializeToString(root);
}
