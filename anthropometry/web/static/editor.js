// The editor for foreground and background strokes. Points are fractions of a photo's width and height.
import { photos, ROLES } from "./photos.js";

const dialog = document.getElementById("editor");
const [stage, content] = [".stage", ".editor-content"].map((selector) => dialog.querySelector(selector));
const BRUSH_WIDTH_FRACTION = Number(dialog.dataset.brush);
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.01;
const MAX_ZOOM = 6;
const ZOOM_STEP = 1.5;

const getPhotoContainer = (role) => content.querySelector(`[data-role=${role}]`);
const getSelectedTool = () => dialog.querySelector("[name=tool]:checked").value;
const activePointers = new Map(); // pointer id -> last position
let activeStroke = null; // {role, stroke}
let cursor = [0.5, 0.5];
let zoom = 1;
let strokeCount = 0;

export function setImages(images) {
  for (const role of ROLES) {
    const image = getPhotoContainer(role).querySelector("img");
    getPhotoContainer(role).hidden = !images[role];
    if (images[role]) image.src = images[role];
    else image.removeAttribute("src");
  }
  redrawStrokes();
}

export function openEditor() {
  dialog.querySelector("[value=move]").checked = true; // so that a first swipe scrolls
  dialog.showModal();
  zoomBy(1 / zoom);
}

function redrawStrokes() {
  for (const role of ROLES) {
    const [photo, canvas] = getPhotoContainer(role).children;
    [canvas.width, canvas.height] = [photo.naturalWidth, photo.naturalHeight];
    for (const { points, person } of photos[role]?.strokes ?? []) {
      drawLine(canvas, points, person ? "#00e000" : "#ff2020", BRUSH_WIDTH_FRACTION);
    }
    if (canvas.matches(":focus-visible")) {
      drawLine(canvas, [cursor], "#000", 1.6 * BRUSH_WIDTH_FRACTION);
      drawLine(canvas, [cursor], "#fff", BRUSH_WIDTH_FRACTION);
    }
  }
}

function drawLine(canvas, points, colour, width) {
  const context = canvas.getContext("2d");
  context.lineWidth = width * Math.max(canvas.width, canvas.height);
  context.lineCap = context.lineJoin = "round";
  context.strokeStyle = colour;
  context.beginPath();
  // The first point is repeated with a subpixel offset, so that a tap draws a dot.
  context.moveTo(points[0][0] * canvas.width + 0.01, points[0][1] * canvas.height);
  for (const [x, y] of points) context.lineTo(x * canvas.width, y * canvas.height);
  context.stroke();
}

function beginStroke(role) {
  activeStroke = { role, stroke: { person: getSelectedTool() === "person", points: [cursor], order: ++strokeCount } };
  photos[role].strokes.push(activeStroke.stroke);
  redrawStrokes();
}

function moveCursor(point) {
  cursor = point.map((fraction) => Math.round(1e4 * Math.min(Math.max(fraction, 0), 1)) / 1e4);
  activeStroke?.stroke.points.push(cursor);
  redrawStrokes();
}

function finishStroke() {
  if (activeStroke) notifyStrokesChanged();
  activeStroke = null;
}

function cancelStroke() {
  if (activeStroke) photos[activeStroke.role].strokes.pop();
  activeStroke = null;
  redrawStrokes();
}

function notifyStrokesChanged() {
  redrawStrokes();
  dialog.dispatchEvent(new Event("strokes"));
}

function getNormalisedPoint(event, role) {
  const box = getPhotoContainer(role).getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

// Zooms about the fixed point (x, y), in the stage's coordinates.
function zoomBy(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const [previous, left, top] = [zoom, stage.scrollLeft, stage.scrollTop];
  zoom = Math.min(Math.max(zoom * factor, 1), MAX_ZOOM);
  content.style.width = `${100 * zoom}%`;
  stage.scrollTo(((left + x) * zoom) / previous - x, ((top + y) * zoom) / previous - y);
}

// Returns the pointers' midpoint, in the stage's coordinates, and their distance.
function getGesture() {
  const [first, second = first] = activePointers.values();
  const box = stage.getBoundingClientRect();
  const span = Math.hypot(first.x - second.x, first.y - second.y);
  return { x: (first.x + second.x) / 2 - box.left, y: (first.y + second.y) / 2 - box.top, span };
}

content.addEventListener("pointerdown", (event) => {
  const role = event.target.closest("[data-role]")?.dataset.role;
  content.setPointerCapture(event.pointerId);
  activePointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  if (activePointers.size > 1) return cancelStroke(); // the first pointer began a pinch, not a stroke
  if (!role || getSelectedTool() === "move") return;
  moveCursor(getNormalisedPoint(event, role));
  beginStroke(role);
});

content.addEventListener("pointermove", (event) => {
  if (!activePointers.has(event.pointerId)) return;
  const previous = getGesture();
  activePointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  if (activeStroke) return moveCursor(getNormalisedPoint(event, activeStroke.role));
  const current = getGesture();
  stage.scrollBy(previous.x - current.x, previous.y - current.y);
  if (previous.span) zoomBy(current.span / previous.span, current.x, current.y);
});

for (const [name, handler] of [["pointerup", finishStroke], ["pointercancel", cancelStroke]]) {
  content.addEventListener(name, (event) => {
    activePointers.delete(event.pointerId);
    handler();
  });
}

for (const role of ROLES) {
  const [photo, canvas] = getPhotoContainer(role).children;
  canvas.addEventListener("keydown", (event) => {
    if (!ARROW_DIRECTIONS[event.key] || getSelectedTool() === "move") return;
    event.preventDefault();
    if (event.shiftKey && !activeStroke) beginStroke(role);
    moveCursor(cursor.map((fraction, axis) => fraction + KEY_STEP * ARROW_DIRECTIONS[event.key][axis]));
  });
  canvas.addEventListener("keyup", (event) => event.key === "Shift" && finishStroke());
  canvas.addEventListener("blur", () => (activePointers.size || finishStroke(), redrawStrokes()));
  canvas.addEventListener("focus", redrawStrokes);
  photo.addEventListener("load", redrawStrokes);
}

const getStrokeLists = () => ROLES.map((role) => photos[role]?.strokes ?? []).filter((strokes) => strokes.length);
const buttonActions = {
  "zoom-in": () => zoomBy(ZOOM_STEP),
  "zoom-out": () => zoomBy(1 / ZOOM_STEP),
  undo: () => getStrokeLists().sort((a, b) => b.at(-1).order - a.at(-1).order)[0]?.pop() && notifyStrokesChanged(),
  clear: () => getStrokeLists().map((strokes) => strokes.splice(0)).length && notifyStrokesChanged(),
  done: () => dialog.close(),
};
for (const [id, action] of Object.entries(buttonActions)) document.getElementById(id).addEventListener("click", action);
