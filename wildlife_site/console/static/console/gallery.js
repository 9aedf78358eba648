// A burst's photos: one at a time, with the arrow keys and zoom.

import { on } from "./actions.js";
import * as boxes from "./boxes.js";
import { onPointing, showFrame } from "./pointing.js";

const figures = () => [...document.querySelectorAll("[data-photo]")];
const timeOf = (figure) => +figure.querySelector(".photo").dataset.at;
const current = () => figures().find((one) => one.dataset.photo === number) ?? figures()[0];
// The place that is zoomed in on stays the same from photo to photo, which makes a small animal easy to follow.
let number, zoomedOn = null;

function draw() {
  const shown = current();
  if (!shown) return;
  for (const figure of figures()) figure.hidden = figure !== shown;
  for (const choice of document.querySelectorAll("[data-show]")) choice.ariaCurrent = choice.dataset.show === shown.dataset.photo || null;
  const picture = shown.querySelector("img"), [x, y] = zoomedOn ?? [0.5, 0.5];
  const scale = zoomedOn ? Math.max(2, picture.naturalWidth / picture.offsetWidth) : 1;
  const overlay = shown.querySelector(".boxes");
  boxes.draw(overlay, boxes.foundAt(timeOf(shown)));
  picture.style.cssText = overlay.style.cssText = `transform: scale(${scale}); transform-origin: ${100 * x}% ${100 * y}%; cursor: zoom-${zoomedOn ? "out" : "in"}`;
  picture.parentElement.classList.toggle("zoomed", Boolean(zoomedOn));
  shown.querySelector("[data-zoom]").ariaPressed = Boolean(zoomedOn);
}

function change(toNumber, toPlace) {
  [number, zoomedOn] = [toNumber, toPlace];
  draw();
}

const step = (by) => change((figures()[figures().indexOf(current()) + by] ?? current())?.dataset.photo, zoomedOn);

function placeOf(frame, { clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height];
}

on("click", "[data-step]", ({ dataset }) => step(+dataset.step));
on("click", "[data-show]", ({ dataset }) => change(dataset.show, zoomedOn));
on("click", "[data-zoom]", () => change(number, zoomedOn ? null : [0.5, 0.5]));
on("click", ".photo", (frame, event) => document.querySelector("dialog[open]") || change(number, zoomedOn ? null : placeOf(frame, event)));
on("pointermove", ".photo", (frame, event) => zoomedOn && change(number, placeOf(frame, event)));
on("load", ".photo img", draw);
// A viewer's times are those of the published clip, and not those of the photos.
on("click", "[data-boxes] [data-seek]", ({ dataset }) => {
  change(figures().findLast((figure) => timeOf(figure) <= +dataset.seek + 0.002)?.dataset.photo, null);
  if (!document.getElementById("player")) current()?.scrollIntoView({ block: "nearest", behavior: "smooth" });
});
on("click", "#gallery [data-point-out]", ({ dataset }) => showFrame({ at: dataset.pointOut }));
// A click on a photo zooms in, so there only a drag points.
onPointing("figure:has([data-point-out]) .photo:not(.zoomed)", ({ dataset }, drawn) => showFrame({ at: dataset.at }, { drawn }), { takesClicks: false });
for (const type of ["boxes", "refreshed"]) document.addEventListener(type, draw);

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.metaKey || event.target.matches("input, select, textarea, video") || !current()) return;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") step(event.key === "ArrowLeft" ? -1 : 1);
  if (event.key === "Escape") change(number, null);
});

draw();
