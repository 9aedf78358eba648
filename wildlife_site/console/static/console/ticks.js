// A long list has more boxes than Django takes fields, so the ticked ones are sent as one.

import { on } from "./actions.js";

const form = document.getElementById("species-list");

form.addEventListener("formdata", ({ formData }) => {
  formData.set("ticked", [...form.querySelectorAll(".ticks :checked")].map((box) => box.value).join("\n"));
});

on("click", "[data-tick]", (button) => {
  for (const box of button.closest("section").querySelectorAll(".ticks input")) box.checked = button.dataset.tick === "all";
});
