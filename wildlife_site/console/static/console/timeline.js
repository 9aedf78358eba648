// A video's timeline, and the stretch of it that is being edited.
import { on } from "./actions.js";
import * as player from "./player.js";
import { showFrame } from "./pointing.js";

const form = document.getElementById("span-form"); // viewers have none
const lanes = () => document.querySelector(".lanes");

function select(start, end) {
  if (!form) return;
  form.elements.start.value = Math.floor(10 * Math.min(start, end)) / 10;
  form.elements.end.value = Math.ceil(10 * Math.max(start, end)) / 10;
}

function timeAt({ clientX }) {
  const { left, width } = lanes().getBoundingClientRect();
  return player.duration() * Math.min(1, Math.max(0, (clientX - left) / width));
}

on("pointerdown", ".lanes", (element, down) => {
  const isDrag = (event) => Math.abs(event.clientX - down.clientX) > 5;
  element.setPointerCapture(down.pointerId);
  element.onpointermove = (event) => isDrag(event) && select(timeAt(down), timeAt(event));
  element.onpointerup = (event) => player.seek(Math.min(timeAt(down), timeAt(event)));
  element.onlostpointercapture = () => (element.onpointermove = element.onpointerup = null);
});

on("click", "[data-view]", ({ dataset }) => player.show(dataset.view));
on("click", "[data-seek]", ({ dataset }) => {
  if (dataset.until) select(+dataset.seek, +dataset.until);
  player.seek(+dataset.seek);
  document.getElementById("player").scrollIntoView({ block: "nearest", behavior: "smooth" });
});

on("click", "#controls [data-point-out]", () => {
  document.getElementById("player").pause();
  const { start, end } = form.elements, at = Math.max(0, Math.min(player.now(), player.duration() - 0.1));
  showFrame({ at }, { stretch: { start: start.value, end: end.value } });
});
document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey }) => {
  const field = { i: "start", o: "end" }[key.toLowerCase()];
  if (field && form && !ctrlKey && !metaKey && !target.matches("input, select, textarea")) {
    form.elements[field].value = player.now().toFixed(1);
  }
});

function draw() {
  lanes().style.setProperty("--at", player.now());
  const { start, end } = form?.elements ?? {};
  const isSelected = start?.value && +end.value > +start.value;
  const style = isSelected ? `display:block;--from:${+start.value};--to:${Math.min(+end.value, player.duration())}` : "";
  lanes().querySelector(".selection").style.cssText = style;
  for (const button of document.querySelectorAll("[data-view]")) button.ariaPressed = button.dataset.view === player.state.view;
  player.drawBoxes();
  requestAnimationFrame(draw);
}

document.addEventListener("refreshed", ({ detail: page }) => {
  document.querySelector(".player").hidden = page.querySelector(".player").hidden;
  if (form) form.hidden = page.getElementById("span-form").hidden;
  // While it is being cut again, the video is older than the timeline.
  if (!page.querySelector("#clip-state .processing") || !player.state.view) player.reload();
});

player.show("published", 0);
draw();
