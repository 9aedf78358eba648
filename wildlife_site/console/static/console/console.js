// What every page can do.

import { act, on, toast } from "./actions.js";
import { connect } from "./live.js";

connect();

on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  const answer = await act(form.getAttribute("action"), new FormData(form, event.submitter));
  form.ariaBusy = null;
  if (answer?.url) location.assign(answer.url);
  else if (answer && "reload" in form.dataset) setTimeout(() => location.reload(), 1500); // time to read the answer
  else if (answer) form.dispatchEvent(new Event("done", { bubbles: true }));
});

// The admin's forms skip the browser's checks, and a number that it cannot read would be sent as an empty box.
on("submit", "form[novalidate]", (form, event) => {
  const unreadable = [...form.elements].find((one) => one.validity?.badInput);
  if (unreadable && !unreadable.reportValidity()) event.preventDefault();
});

// Enter presses a button, or submits a form, again and again for as long as it is held down.
on("keydown", "button, input", (_, event) => event.repeat && event.key === "Enter" && event.preventDefault());

// django-unfold takes every file input for one of its own widgets, and fails on ours.
on("change", ".wl [type=file]", (_, event) => event.stopPropagation());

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
