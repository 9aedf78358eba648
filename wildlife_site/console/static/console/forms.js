// Sends each form once, and loses nothing that was typed.

import { act, leavePage, offerNames, on, toast } from "./actions.js";

// A form is busy until the next page comes. None comes if the user chooses to stay.
const LEAVING_MS = 5000;
const TYPED = "form[method=post] :is(textarea, [type=text]), form[novalidate] [type=number]";
const savedText = new Map(); // of each box that has been typed in

const hasUnsavedText = () => [...savedText].some(([box, text]) => box.isConnected && box.value !== text);
const noteSaved = (form) => [...form.elements].forEach((box) => savedText.delete(box));
const releaseLater = (form) => setTimeout(() => (form.ariaBusy = null), LEAVING_MS);

on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  if ("saveFirst" in form.dataset && hasUnsavedText()) return toast("Save what you have typed first.", true);
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy === "true" || (question && !confirm(question))) return;
  form.ariaBusy = "true";
  offerNames(form, []);
  const offer = (choices) => offerNames(form, choices, event.submitter);
  const answer = await act(form.getAttribute("action"), new FormData(form, event.submitter), offer);
  if (answer) noteSaved(form);
  if (answer && (answer.url || form.closest("[data-reload]"))) {
    releaseLater(form);
    return leavePage(answer.url);
  }
  form.ariaBusy = null;
  if (answer) form.dispatchEvent(new Event("done", { bubbles: true }));
});

on("submit", "form[method=post]:not([data-action], [data-download])", (form, event) => {
  // The admin's forms skip the browser's checks, and a number that it cannot read would be sent as an empty box.
  const unreadable = [...form.elements].find((one) => one.validity?.badInput);
  if (form.ariaBusy === "true" || (unreadable && !unreadable.reportValidity())) return event.preventDefault();
  form.ariaBusy = "true";
  noteSaved(form);
  releaseLater(form);
});

on("beforeinput", TYPED, (box) => "download" in box.form.dataset || savedText.has(box) || savedText.set(box, box.value));
addEventListener("beforeunload", (event) => hasUnsavedText() && event.preventDefault());

// By the second click of a double one, the button may act on the next animal, or may have become "Undo".
on("click", "form[method=post] button:not([type=button]), #review button", (_, event) => {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopImmediatePropagation();
});

// Enter presses a button, or submits a form, again and again for as long as it is held down.
on("keydown", "button, input", (_, event) => event.repeat && event.key === "Enter" && event.preventDefault());

// django-unfold takes every file input for one of its own widgets, and fails on ours.
on("change", ".wl [type=file]", (_, event) => event.stopPropagation());
