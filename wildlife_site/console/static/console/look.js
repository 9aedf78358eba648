// Keeps the preview of the channel's look in step with its form.

import { on } from "./actions.js";

const preview = document.getElementById("look-preview");
let timer;

on("input", "#channel_form", (form) => {
  const values = [...new FormData(form)].filter(([name]) => /^(name|line|colour|shows_(camera|area))$/.test(name));
  clearTimeout(timer);
  timer = setTimeout(() => (preview.src = `${preview.dataset.src}?${new URLSearchParams(values)}`), 300);
});
