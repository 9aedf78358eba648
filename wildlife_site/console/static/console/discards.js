// Rescuing discarded clips. Each stays in its place, so that it can be undone.

import { act, on } from "./actions.js";
import { drawOn, onPointing } from "./pointing.js";

async function rescue(tile, box) {
  if (tile.ariaBusy || tile.dataset.decisions) return;
  tile.ariaBusy = "true";
  const answer = await act(tile.dataset.pointUrl, { at: tile.dataset.at, box: box ?? "" });
  tile.ariaBusy = null;
  if (!answer) return;
  tile.dataset.decisions = answer.decisions;
  drawOn(tile.querySelector(".pointable"), box);
}

onPointing("#discards .pointable", (picture, box) => rescue(picture.closest(".tile"), box));
on("click", "[data-rescue]", (button) => rescue(button.closest(".tile")));
on("click", "[data-unrescue]", async (button, { detail }) => {
  const tile = button.closest(".tile"), decisions = tile.dataset.decisions.split(",").map((id) => ["decision", id]);
  // The second click of a double one on Rescue lands here.
  if (detail > 1 || !(await act(tile.parentElement.dataset.undo, decisions))) return;
  delete tile.dataset.decisions;
  drawOn(tile.querySelector(".pointable"));
});
// A rescued clip leaves the list, and the next page moves up. So this page is shown again, or some would be missed.
on("click", "[data-next]", (link) => document.querySelector("[data-decisions]") && (link.href = location.href));
