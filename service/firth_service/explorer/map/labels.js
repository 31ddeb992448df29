// Label placement. A label that fits nowhere is omitted, so labels never overlap.

// In pixels. LABEL_HEIGHT includes the text's outline.
export const LABEL_HEIGHT = 20, DOT_RADIUS = 4;
const RING_COUNT = 8, RING_SPACING = 9;
const DIRECTIONS = [0, 180, 270, 90, 315, 45, 225, 135, 340, 20, 200, 160].map((degrees) =>
  [Math.cos, Math.sin].map((project) => project((degrees * Math.PI) / 180)));

const intersects = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export const isInside = ({ x, y, width = 0, height = 0 }, frame) =>
  x >= 0 && y >= 0 && x + width <= frame.width && y + height <= frame.height;

// Try positions on rings of increasing radius around `point`, and return the first free one.
function findFreeBox(point, occupiedBoxes, frame) {
  const outward = point.x < frame.width / 2 ? -1 : 1, { width } = point;
  for (let ring = 0; ring < RING_COUNT; ring++) {
    const distance = DOT_RADIUS + 4 + RING_SPACING * ring;
    for (const [cosine, dy] of DIRECTIONS) {
      const dx = outward * cosine, anchor = { x: point.x + dx * distance, y: point.y + dy * distance };
      const box = { x: anchor.x + ((dx - 1) * width) / 2, y: anchor.y + ((dy - 1) * LABEL_HEIGHT) / 2, width, height: LABEL_HEIGHT };
      if (isInside(box, frame) && !occupiedBoxes.some((other) => intersects(box, other))) return { ...box, lineEnd: ring > 0 && anchor };
    }
  }
  return undefined;
}

// Return a box or undefined for each of `points`, which have `x`, `y` and their label's `width`.
// Earlier points have priority. A box that is far from its point has a `lineEnd`.
export function placeLabels(points, frame) {
  const occupiedBoxes = points.map(({ x, y }) => ({ x: x - DOT_RADIUS, y: y - DOT_RADIUS, width: 2 * DOT_RADIUS, height: 2 * DOT_RADIUS }));
  return points.map((point) => {
    const box = isInside(point, frame) ? findFreeBox(point, occupiedBoxes, frame) : undefined;
    if (box) occupiedBoxes.push(box);
    return box;
  });
}
