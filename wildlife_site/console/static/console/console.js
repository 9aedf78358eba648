// What every page can do.

import { on, showLastPagesToast, toast } from "./actions.js";
import "./forms.js";
import { connect } from "./live.js";

connect();
showLastPagesToast();

on("click", "[data-copy]", async (button) => {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.copy);
  } else {
    // Browsers keep the clipboard from plain HTTP, which is how a home network reaches us.
    const field = Object.assign(document.createElement("textarea"), { value: button.dataset.copy });
    button.after(field);
    field.select();
    document.execCommand("copy");
    field.remove();
  }
  toast("Copied.");
});

on("click", "[data-play]", (link, event) => {
  event.preventDefault();
  const theatre = Object.assign(document.createElement("dialog"), { className: "theatre" });
  theatre.append(Object.assign(document.createElement("video"), { src: link.href, controls: true, autoplay: true }));
  theatre.onclick = ({ target }) => target === theatre && theatre.close();
  theatre.onclose = () => theatre.remove();
  document.body.append(theatre);
  theatre.showModal();
});

on("pointerover", "[data-hover-video], [data-hover-strip]", (picture, event) => {
  if (event.pointerType === "touch" || picture.onpointerleave) return;
  const { hoverVideo, hoverStrip } = picture.dataset;
  const preview = document.createElement(hoverVideo ? "video" : "img");
  // Not for a pointer that is only passing over.
  const timer = setTimeout(() => {
    const options = hoverVideo ? { muted: true, loop: true, autoplay: true } : { className: "strip", alt: "" };
    picture.append(Object.assign(preview, options, { src: hoverVideo ?? hoverStrip }));
  }, 200);
  picture.onpointerleave = () => {
    clearTimeout(timer);
    preview.removeAttribute("src");
    preview.load?.();
    preview.remove();
    picture.onpointerleave = null;
  };
});
