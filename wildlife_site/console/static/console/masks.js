// Drawing a camera's masks.

import { data, on, place } from "./actions.js";

const LABELS = { blur: "Blur", ignore: "Ignore animals", crop: "Crop" };
const SMALLEST = 0.01;
const drawing = document.getElementById("drawing");
const form = document.getElementById("masks");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
let masks = data("drawn"), saved = JSON.stringify(masks), tool = "blur";

function show(sketch) {
  const shown = sketch ? [...masks.filter(([kind]) => kind !== "crop" || tool !== "crop"), sketch] : masks;
  const names = shown.map(([kind], index) => `${index + 1}. ${LABELS[kind]}`);
  const boxes = shown.map(([kind, box], index) => place(make("i", { className: `box mask-${kind}`, textContent: names[index] }), box));
  drawing.replaceChildren(drawing.firstElementChild, ...boxes);

  const lines = shown.map((mask, index) => {
    const line = make("div", { className: "line small" });
    const remove = () => {
      masks = masks.filter((other) => other !== mask);
      show();
    };
    line.append(
      make("span", { className: "grow", textContent: names[index] }),
      make("button", { className: "btn", type: "button", textContent: "Remove", onclick: remove }),
    );
    return line;
  });
  document.getElementById("mask-list").replaceChildren(...lines);
  form.elements.before.value = saved;
  form.elements.masks.value = JSON.stringify(masks);
  form.querySelector(".primary").disabled = form.elements.masks.value === saved;
  return shown;
}

function pointAt({ clientX, clientY }) {
  const { left, top, width, height } = drawing.getBoundingClientRect();
  // Close to an edge means the edge.
  const snapped = (share) => (share < SMALLEST ? 0 : share > 1 - SMALLEST ? 1 : +share.toFixed(4));
  return [snapped((clientX - left) / width), snapped((clientY - top) / height)];
}

// A drag may start in the margin, so that a corner is easy to catch.
const board = drawing.parentElement;
board.onpointerdown = (down) => {
  const [x, y] = pointAt(down);
  const boxTo = (event) => {
    const [toX, toY] = pointAt(event);
    return [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];
  };
  board.setPointerCapture(down.pointerId);
  board.onpointermove = (event) => show([tool, boxTo(event)]);
  board.onpointerup = (event) => {
    const [left, top, right, bottom] = boxTo(event);
    if (Math.min(right - left, bottom - top) >= SMALLEST) masks = show([tool, boxTo(event)]);
  };
  board.onlostpointercapture = () => {
    board.onpointermove = board.onpointerup = null;
    show();
  };
};

on("click", "[data-tool]", (button) => {
  tool = button.dataset.tool;
  for (const other of button.parentElement.children) other.ariaPressed = other === button;
});
on("done", "#masks", () => {
  saved = form.elements.masks.value;
  show();
});
addEventListener("beforeunload", (event) => form.elements.masks.value !== saved && event.preventDefault());

show();
