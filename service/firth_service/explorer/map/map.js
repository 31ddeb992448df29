// A map of labelled points, drawn at the size of its container so that text stays readable.

import { createElement, setAttributes, setChildren } from "../dom.js";
import { buildWordFragment, getColorClass } from "../widgets.js";
import { DOT_RADIUS, LABEL_HEIGHT, isInside, placeLabels } from "./labels.js";
import { Viewport } from "./viewport.js";

const MAX_LABEL_LENGTH = 22, LABEL_PADDING = 3, BASELINE_OFFSET = 5;
// The margins around the points, as fractions of the width and of the height.
const MARGINS = { x: 0.13, y: 0.07 };

// Control characters are replaced, because an SVG file cannot contain them.
export const cleanText = (text) => text.replace(/\p{Cc}/gu, "\ufffd");

function shortenLabel(word) {
  const characters = [...word];
  return characters.length > MAX_LABEL_LENGTH ? `${characters.slice(0, MAX_LABEL_LENGTH).join("")}…` : word;
}

function normalizeAxis(points, axis) {
  const values = points.map((point) => point[axis]), low = Math.min(...values), range = Math.max(...values) - low;
  return values.map((value) => MARGINS[axis] + (1 - 2 * MARGINS[axis]) * (range > 1e-4 ? (value - low) / range : 0.5));
}

function createMarker({ word, colorIndex, isInput }, position) {
  const line = createElement("svg:line"), dot = createElement("svg:circle", { r: DOT_RADIUS + 2 * isInput });
  const text = createElement("svg:text", {}, cleanText(shortenLabel(word)));
  // The list beside the map has the same links, so these are not in the tab order.
  const attributes = { href: buildWordFragment(word), class: `${getColorClass(colorIndex)}${isInput ? " main" : ""}`, tabindex: -1 };
  const link = createElement("svg:a", attributes, createElement("svg:title", {}, cleanText(word)), line, dot, text);
  return { word, position, link, line, dot, text };
}

function moveMarker({ line, dot, text }, { x, y }, box) {
  setAttributes(dot, { cx: x, cy: y });
  setAttributes(text, { display: !box && "none", x: box && box.x + LABEL_PADDING, y: box && box.y + LABEL_HEIGHT - BASELINE_OFFSET });
  setAttributes(line, { display: !box?.lineEnd && "none", x1: x, y1: y, x2: box?.lineEnd.x, y2: box?.lineEnd.y });
}

// `points` have `word`, `x`, `y`, `colorIndex` and `isInput`, and `outline` lists words to connect.
// `onDraw` receives the number of visible points whose label did not fit.
export function createMap(points, outline, onDraw) {
  const [xs, ys] = ["x", "y"].map((axis) => normalizeAxis(points, axis));
  const markers = points.map((point, i) => createMarker(point, [xs[i], ys[i]])), polygon = createElement("svg:polygon");
  const svg = createElement("svg:svg");
  const label = "Map of words. Arrow keys pan, plus and minus zoom, and 0 resets.";
  const element = createElement("div", { class: "map", role: "group", tabindex: 0, "aria-label": label }, svg);
  setChildren(svg, outline.length > 0 && polygon, markers.map(({ link }) => link));

  function drawMap() {
    const frame = { width: element.clientWidth, height: element.clientHeight };
    const pixels = markers.map((marker) => {
      const [x, y] = viewport.transform(marker.position);
      marker.width ??= marker.text.getComputedTextLength() + 2 * LABEL_PADDING;
      return { word: marker.word, x: x * frame.width, y: y * frame.height, width: marker.width };
    });
    const boxes = placeLabels(pixels, frame), corners = outline.flatMap((word) => pixels.filter((pixel) => pixel.word === word));
    setAttributes(svg, frame);
    setAttributes(polygon, { points: corners.map(({ x, y }) => `${x},${y}`).join(" ") });
    markers.forEach((marker, i) => moveMarker(marker, pixels[i], boxes[i]));
    onDraw(pixels.filter(({ x, y }, i) => !boxes[i] && isInside({ x, y }, frame)).length);
  }

  const viewport = new Viewport(element, drawMap);
  const observer = new ResizeObserver(() => (element.isConnected ? drawMap() : observer.disconnect()));
  observer.observe(element);
  return { element, svg, viewport };
}
