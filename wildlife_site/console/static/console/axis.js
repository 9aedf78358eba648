// An AXIS camera's picture and controls. Everything goes through the server.

import { act, on } from "./actions.js";

const picture = document.getElementById("snapshot");
const trouble = document.getElementById("snapshot-trouble");
const setter = (control) => control.closest("[data-set]").dataset.set;

async function refresh() {
  const began = performance.now();
  if (!document.hidden) {
    const response = await fetch(picture.dataset.from).catch(() => null);
    trouble.textContent = response?.status === 409 ? await response.text() : "";
    if (response?.headers.get("Content-Type") === "image/jpeg") {
      const earlier = picture.src;
      picture.src = URL.createObjectURL(await response.blob());
      URL.revokeObjectURL(earlier);
    }
  }
  setTimeout(refresh, began + 1000 - performance.now());
}
refresh();

on("change", "#axis-controls [data-value]", async (control) => {
  const { name, value } = control;
  if (await act(setter(control), { name, value })) control.dataset.value = value;
  else control.value = control.dataset.value;
  showNumber(control);
});

const showNumber = (control) => control.parentElement.querySelector("output")?.replaceChildren(control.value);
on("input", "#axis-controls [data-value]", showNumber);

on("change", "#lens input", (slider) => act(setter(slider), { position: slider.value }));

on("click", "#lens button", async (button) => {
  button.disabled = true;
  const answer = await act(setter(button));
  if (answer) document.querySelector("#lens input").value = answer.position;
  button.disabled = false;
});
