// The boxes around what the models found in a clip, for its video and its photos alike.
import { on, place } from "./actions.js";

let isOn = false, checks;

/** Whatever draws the boxes listens for "boxes". */
export async function show(wanted = isOn) {
  isOn = wanted;
  if (isOn) checks ??= (await (await fetch(document.querySelector("[data-boxes]").dataset.boxes)).json()).checks;
  for (const button of document.querySelectorAll("[data-show-boxes]")) button.ariaPressed = isOn;
  document.dispatchEvent(new Event("boxes"));
}

/** What was found at that time in the original. It is the same object until the next check. */
export const foundAt = (at) => (isOn && checks?.find(([start, end]) => start <= at + 0.002 && at + 0.002 < end)?.[2]) || null;

export function draw(overlay, found, crop = [0, 0, 1, 1]) {
  const within = (edge, side) => (edge - crop[side % 2]) / (crop[2 + (side % 2)] - crop[side % 2]);
  const boxes = (found ?? []).map(({ box, subject, label, counts }) => {
    const className = `box ${counts ? subject : "set-aside"}`, textContent = `${label}${counts ? "" : ", set aside"}`;
    return place(Object.assign(document.createElement("i"), { className, textContent }), box.map(within));
  });
  overlay.replaceChildren(...boxes);
}

on("click", "[data-show-boxes]", () => show(!isOn));
on("click", "[data-with-boxes]", () => show(true));
document.addEventListener("refreshed", () => {
  checks = undefined;
  show();
});
