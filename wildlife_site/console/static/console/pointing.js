// Saying where an animal is, with a click or a drag on a picture.

import { act, offerNames, on, place, shownToast } from "./actions.js";

// A click stands for a square of this share of the picture's height. A very short drag is a click.
const CLICKED_SIDE = 0.3, SHORTEST_DRAG_PX = 8;
const dialog = document.getElementById("whole-frame");
const inside = (share) => +Math.min(1, Math.max(0, share)).toFixed(4);

/** Draws the box on the picture, in place of any earlier one. Without a box, it only removes that. */
export function drawOn(picture, box) {
  picture.querySelector(".drawn")?.remove();
  if (box) picture.append(place(Object.assign(document.createElement("i"), { className: "box drawn" }), box));
}

/** Calls `handle` with the picture and the box. A finger that scrolls the page points at nothing. */
export function onPointing(selector, handle, { takesClicks = true } = {}) {
  on("pointerdown", selector, (picture, down) => {
    if (down.button) return;
    const { left, top, width, height } = picture.getBoundingClientRect();
    const at = (event) => [(event.clientX - left) / width, (event.clientY - top) / height];
    const [x, y] = at(down), across = (CLICKED_SIDE / 2) * (height / width);
    const isDrag = (event) => Math.min(Math.abs(event.clientX - down.clientX), Math.abs(event.clientY - down.clientY)) > SHORTEST_DRAG_PX;
    const boxTo = (event) => {
      const [toX, toY] = at(event);
      if (isDrag(event)) return [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)].map(inside);
      return takesClicks && [x - across, y - CLICKED_SIDE / 2, x + across, y + CLICKED_SIDE / 2].map(inside);
    };
    picture.setPointerCapture(down.pointerId);
    picture.onpointermove = (event) => isDrag(event) && drawOn(picture, boxTo(event));
    picture.onpointercancel = () => drawOn(picture);
    picture.onpointerup = (event) => {
      drawOn(picture);
      if (boxTo(event)) handle(picture, boxTo(event));
    };
    picture.onlostpointercapture = () => (picture.onpointermove = picture.onpointerup = null);
  });
}

function choose(box) {
  drawOn(dialog.querySelector(".pointable"), box);
  dialog.querySelector("[name=box]").value = box ?? "";
  dialog.querySelector(".primary").disabled = !box;
}

/** Opens the whole frame at that moment. `box` is the style of a model's box, and `drawn` is an operator's. */
export function showFrame(shown, { drawn, stretch } = {}) {
  const { picture, pointUrl, at, box } = { ...dialog.dataset, ...shown }, form = dialog.querySelector("form");
  if (!picture) return;
  form.reset();
  form.querySelector(".error").hidden = true;
  offerNames(form, []);
  form.setAttribute("action", pointUrl);
  for (const [name, value] of Object.entries({ at, start: "", end: "", ...stretch })) form.elements[name].value = value;
  dialog.querySelector("img").removeAttribute("src"); // or the last picture would show until this one has come
  dialog.querySelector("img").src = `${picture}?${new URLSearchParams({ at, box: "" })}`;
  dialog.querySelector(".found").style.cssText = box ?? "display: none";
  choose(drawn);
  dialog.showModal();
  if (drawn) form.elements.name.focus();
}

onPointing("#whole-frame .pointable", (_, box) => {
  choose(box);
  dialog.querySelector(matchMedia("(hover: none)").matches ? ".primary" : "[name=name]").focus();
});
on("click", "dialog [data-close]", (button) => button.closest("dialog").close());
on("submit", "#whole-frame form", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  offerNames(form, []);
  const answer = await act(form.getAttribute("action"), new FormData(form), (choices) => offerNames(form, choices));
  form.ariaBusy = null;
  // The toast is shown again, as the dialog dims it.
  Object.assign(form.querySelector(".error"), { textContent: shownToast(), hidden: Boolean(answer) });
  if (!answer) return;
  dialog.close();
  dialog.dispatchEvent(new CustomEvent("pointed", { detail: answer }));
});
