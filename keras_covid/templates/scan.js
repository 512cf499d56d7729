"use strict";
const byId = (id) => document.getElementById(id);
const viewer = JSON.parse(byId("viewer").textContent);
const slices = viewer.slices;
const last = slices.length - 1;
const canvas = byId("slice");
const cursors = [];
let current = viewer.worst;

async function decoded(source) {
  if (!source) return null;
  const image = new Image();
  image.src = source;
  await image.decode();
  return image;
}

// Tints and outlines the masks. A flag is 0 outside the lungs, and has a bit each for left and lesion.
function maskLayer(flags) {
  const { width, height } = canvas;
  const layer = Object.assign(document.createElement("canvas"), { width, height });
  const context = layer.getContext("2d", { willReadFrequently: true });
  context.drawImage(flags, 0, 0);
  const read = context.getImageData(0, 0, width, height).data;
  const drawn = context.createImageData(width, height);
  const { lesion, left } = viewer.bits;
  const [lungsOn, lesionsOn] = [byId("lung").checked, byId("lesion").checked];
  const steps = [-4, 4, -4 * width, 4 * width];
  for (let at = 0; at < read.length; at += 4) {
    const flag = read[at];
    const opaque = lesionsOn && flag & lesion;
    if (!flag || !(opaque || lungsOn)) continue;
    const edge = steps.some((step) => !(opaque ? read[at + step] & lesion : read[at + step]));
    drawn.data.set(viewer.colours[opaque ? 2 : flag & left ? 1 : 0], at);
    drawn.data[at + 3] = edge ? 255 : opaque ? 60 : 16;
  }
  context.putImageData(drawn, 0, 0);
  return layer;
}

async function show(index) {
  const shown = (current = Math.max(0, Math.min(last, index)));
  const slice = slices[shown];
  byId("place").value = shown;
  byId("place").setAttribute("aria-valuetext", slice.title);
  byId("title").textContent = slice.title;
  byId("facts").textContent = [
    slice.involvement === null ? "No lung" : `${(100 * slice.involvement).toFixed(1)}% of its lung involved`,
    ...slice.probabilities.map((value, n) => `${viewer.classes[n]} ${value.toFixed(2)}`),
    ...(byId("heat")?.checked && !slice.heat ? ["no heat map"] : []),
  ].join(" · ");
  cursors.forEach((move) => move(shown));
  const [image, flags, heat] = await Promise.all([slice.image, slice.flags, slice.heat].map(decoded));
  if (shown !== current) return;
  const context = canvas.getContext("2d");
  context.drawImage(image, 0, 0);
  if (heat && byId("heat").checked) context.drawImage(heat, 0, 0);
  if (flags) context.drawImage(maskLayer(flags), 0, 0);
  canvas.dataset.shown = shown;
}

function chart(svg, lines, top, label, marks) {
  if (!svg) return;
  const [width, height, left, right, above, below] = [360, 120, 36, 6, 10, 20];
  const x = (index) => left + ((width - left - right) * index) / last;
  const y = (value) => height - below - ((height - above - below) * value) / top;
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    return Object.assign(element, { textContent: text });
  };
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  for (const value of [0, top / 2, top]) {
    add("path", { d: `M${x(0)} ${y(value)}H${x(last)}`, stroke: "#dde2e8" });
    add("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, label(value));
  }
  add("text", { x: x(0), y: height - 4 }, "head: slice 0");
  add("text", { x: x(last), y: height - 4, "text-anchor": "end" }, `foot: ${last}`);
  for (const [colour, values] of lines) {
    // A line breaks where a slice has no lung.
    const point = (value, n) => (value == null ? "" : `${values[n - 1] == null ? "M" : "L"}${x(n)} ${y(value)}h0`);
    add("path", { d: values.map(point).join(""), stroke: colour, fill: "none", "stroke-width": 1.6, "stroke-linecap": "round" });
  }
  marks.forEach((index) => add("path", { d: `M${x(index)} ${above - 2}l-3.5 -7h7z`, fill: "#1c2430" }));
  const cursor = add("path", { stroke: "#1c2430", "stroke-dasharray": "3 2" });
  cursors.push((index) => cursor.setAttribute("d", `M${x(index)} ${y(0)}V${y(top)}`));
  svg.addEventListener("click", (event) => {
    const box = svg.getBoundingClientRect();
    const across = ((event.clientX - box.left) * width) / box.width;
    show(Math.round(((across - left) * last) / (width - left - right)));
  });
}

const hot = slices.flatMap((slice, index) => (slice.heat ? [index] : []));
const shares = slices.map((slice) => slice.involvement);
const topShare = Math.max(1, Math.ceil(10 * Math.max(...shares))) / 10;
chart(byId("involvement"), [[`rgb(${viewer.colours[2]})`, shares]], topShare, (v) => `${Math.round(100 * v)}%`, []);
const curves = viewer.class_colours.map((colour, n) => [colour, slices.map((slice) => slice.probabilities[n])]);
chart(byId("probabilities"), curves, 1, String, hot);

const moves = {
  previous: () => current - 1,
  next: () => current + 1,
  worst: () => viewer.worst,
  hot: () => hot.find((index) => index > current) ?? hot[0],
};
Object.entries(moves).forEach(([id, to]) => byId(id)?.addEventListener("click", () => show(to())));
["lung", "lesion", "heat"].forEach((id) => byId(id)?.addEventListener("change", () => show(current)));
byId("place").addEventListener("input", (event) => show(event.target.valueAsNumber));
if (last) {
  byId("stage").addEventListener("wheel", (event) => {
    if (event.ctrlKey) return;
    event.preventDefault();
    show(current + Math.sign(event.deltaY));
  });
}
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const id = { l: "lung", o: "lesion", h: "heat", w: "worst", n: "hot" }[event.key.toLowerCase()];
  if (id) return byId(id)?.click();
  // Up and down scroll the page, unless the slice has the focus. The slider has keys of its own.
  const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -last, End: last };
  if (event.target === byId("stage")) Object.assign(steps, { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 });
  if (event.key in steps && event.target !== byId("place")) {
    event.preventDefault();
    show(current + steps[event.key]);
  }
});
show(current);
byId("stage").focus({ preventScroll: true });
