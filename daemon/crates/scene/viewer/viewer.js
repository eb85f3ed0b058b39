// Pans, zooms and searches the picture on the page. Text from the mod is only ever set as text.

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */
/** @typedef {{id: string, label: string, rect: Rect, source: string, details: string[]}} Mark */

const MOST_RESULTS = 200;
/** A press that moves fewer pixels than this is a click. */
const DRAG_DISTANCE = 4;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const stage = element("stage");
const search = /** @type {HTMLInputElement} */ (element("search"));

/** @type {{bounds: Rect, marks: Mark[], markMap: string | null}} */
const { bounds, marks, markMap } = JSON.parse(element("data").textContent ?? "");

/** A point of the picture is on the stage at itself times `scale`, plus `x` and `y`. */
const view = { x: 0, y: 0, scale: 1 };
/** @type {Mark | undefined} */
let chosen;
/** @type {Mark[]} */
let found = [];
/** @type {{x: number, y: number, isDrag: boolean} | undefined} */
let press;
/** @type {ImageData | undefined} */
let markPixels;

function draw() {
  const { x, y, scale } = view;
  const corner = `${x + bounds.x * scale}px, ${y + bounds.y * scale}px`;
  element("sheet").style.transform = `translate(${corner}) scale(${scale})`;
  element("zoom").textContent = `${Math.round(scale * 100)}%`;
  element("ring").hidden = !chosen;
  if (chosen) {
    Object.assign(element("ring").style, {
      left: `${x + chosen.rect.x * scale}px`,
      top: `${y + chosen.rect.y * scale}px`,
      width: `${chosen.rect.width * scale}px`,
      height: `${chosen.rect.height * scale}px`,
    });
  }
}

/**
 * Centres a rectangle, as large as fits but at no more than `most`.
 * @param {Rect} rect
 * @param {number} most
 */
function show(rect, most) {
  view.scale = Math.min(most, stage.clientWidth / rect.width, stage.clientHeight / rect.height);
  view.x = stage.clientWidth / 2 - (rect.x + rect.width / 2) * view.scale;
  view.y = stage.clientHeight / 2 - (rect.y + rect.height / 2) * view.scale;
  draw();
}

/**
 * Zooms about a point of the stage.
 * @param {number} factor
 */
function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const scale = Math.min(32, Math.max(0.01, view.scale * factor));
  view.x = x - ((x - view.x) * scale) / view.scale;
  view.y = y - ((y - view.y) * scale) / view.scale;
  view.scale = scale;
  draw();
}

/**
 * @param {string} tag
 * @param {(string | Node)[]} content
 */
function make(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

/** @param {Mark | undefined} mark */
function choose(mark) {
  chosen = mark;
  element("chosen").replaceChildren();
  if (mark) {
    const details = mark.details.map((line) => make("p", line));
    const names = [make("h2", mark.label), make("code", mark.id), make("code", mark.source)];
    element("chosen").append(...names, ...details);
  }
  draw();
}

/** @param {Mark} mark */
function visit(mark) {
  choose(mark);
  show(mark.rect, Math.max(1, view.scale));
}

/**
 * The mark at a point of the picture: by the map of marks, or else the smallest there.
 * @param {number} x
 * @param {number} y
 * @returns {Mark | undefined}
 */
function markAt(x, y) {
  /** @param {Rect} rect */
  const holds = (rect) =>
    x >= rect.x && y >= rect.y && x < rect.x + rect.width && y < rect.y + rect.height;
  if (markPixels && holds(bounds)) {
    const column = Math.floor(((x - bounds.x) / bounds.width) * markPixels.width);
    const row = Math.floor(((y - bounds.y) / bounds.height) * markPixels.height);
    const pixel = new DataView(markPixels.data.buffer).getUint32(
      (row * markPixels.width + column) * 4,
    );
    return marks[(pixel >>> 8) - 1];
  }
  /** @param {Mark} mark */
  const area = (mark) => mark.rect.width * mark.rect.height;
  return marks.filter((mark) => holds(mark.rect)).sort((a, b) => area(a) - area(b))[0];
}

function list() {
  const wanted = search.value.trim().toLowerCase();
  /** @param {Mark} mark */
  const isExact = (mark) => Number(mark.id.toLowerCase() === wanted);
  found = marks.filter((mark) => `${mark.id}\n${mark.label}`.toLowerCase().includes(wanted));
  found.sort((a, b) => isExact(b) - isExact(a));
  const rows = found.slice(0, MOST_RESULTS).map((mark) => {
    const button = make("button", mark.label, make("small", mark.id));
    button.addEventListener("click", () => visit(mark));
    return make("li", button);
  });
  element("results").replaceChildren(...rows);
  const cut = found.length > MOST_RESULTS ? `; the first ${MOST_RESULTS} are listed` : "";
  element("count").textContent = `${found.length} of ${marks.length}${cut}`;
}

/** @param {string} url */
async function readMarkMap(url) {
  const image = new Image();
  image.src = url;
  await image.decode();
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context?.drawImage(image, 0, 0);
  markPixels = context?.getImageData(0, 0, image.width, image.height);
}

stage.addEventListener("pointerdown", (event) => {
  press = { x: event.clientX, y: event.clientY, isDrag: false };
  stage.setPointerCapture(event.pointerId);
});
stage.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
  if (press && (press.isDrag || Math.hypot(x - press.x, y - press.y) >= DRAG_DISTANCE)) {
    view.x += x - press.x;
    view.y += y - press.y;
    press = { x, y, isDrag: true };
    draw();
  }
});
stage.addEventListener("pointerup", ({ clientX: x, clientY: y }) => {
  if (press && !press.isDrag) {
    choose(markAt((x - view.x) / view.scale, (y - view.y) / view.scale));
  }
  press = undefined;
});
stage.addEventListener("pointercancel", () => {
  press = undefined;
});
stage.addEventListener("wheel", (event) => {
  event.preventDefault();
  const steps = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 400 : 12;
  zoom(2 ** (-event.deltaY / steps), event.clientX, event.clientY);
});
search.addEventListener("input", list);
search.addEventListener("keydown", (event) => {
  const next = found[chosen ? (found.indexOf(chosen) + 1) % found.length : 0];
  if (event.key === "Enter" && next) {
    visit(next);
  }
});
element("in").addEventListener("click", () => zoom(1.5));
element("out").addEventListener("click", () => zoom(1 / 1.5));
element("actual").addEventListener("click", () => zoom(1 / view.scale));
element("fit").addEventListener("click", () => show(bounds, 1));

list();
show(bounds, 1);
if (markMap) {
  await readMarkMap(markMap);
}
