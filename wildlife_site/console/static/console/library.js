import { on, toast } from "./actions.js";

// A date is valid after each digit, so one that is being typed is sent only once it is left.
let isTyping = false, isUnsent = false;
on("keydown", "#filters [type=date]", ({ form }, { key }) => (key === "Enter" ? form.submit() : (isTyping = true)));
on("pointerdown", "#filters", () => (isTyping = false));
on("change", "#filters :is([type=date], select)", ({ form, type }) => (type === "date" && isTyping ? (isUnsent = true) : form.submit()));
on("focusout", "#filters [type=date]", ({ form }, { relatedTarget }) => isUnsent && relatedTarget?.form !== form && form.submit());
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
// On a phone the filters would fill the screen, so they are folded away until one is in use.
const filters = document.querySelector("#filters details"), narrow = matchMedia("(max-width: 700px)");
const isInUse = ({ name, value }) => (name === "state" ? !document.querySelector("[aria-label=State] [aria-current]") : value);
narrow.onchange = () => (filters.open = !narrow.matches || [...filters.querySelectorAll("[name]")].some(isInUse));
narrow.onchange();
// The cross in the box empties it, and so ends the search.
on("input", "#filters [type=search]", (box, { inputType }) => !inputType && !box.value && box.defaultValue && box.form.submit());

// The first description waits for its model to load. The page is not replaced under someone who is using it.
async function awaitPictures(notice) {
  for (let tries = 0; tries < 40; tries++) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    const page = await fetch(location.href).then((response) => response.text(), () => null);
    if (!page || new DOMParser().parseFromString(page, "text/html").querySelector("[data-pictures=waiting]")) continue;
    const box = document.querySelector("#filters [type=search]");
    if (box.value === box.defaultValue && !document.querySelector(".tick:checked")) return location.reload();
    return (notice.textContent = "The pictures have been searched now. Press Search to see them.");
  }
  notice.textContent = "Only words were matched, as the model that searches the pictures does not answer. Try again later.";
}
document.querySelectorAll("[data-pictures=waiting]").forEach(awaitPictures);

const bulk = document.getElementById("bulk");
const ticks = () => [...document.querySelectorAll(".tick")];
const [page, matching] = ["select-page", "select-matching"].map((id) => document.getElementById(id));
let lastTicked;

function show() {
  if (!bulk) return;
  const ticked = ticks().filter((tick) => tick.checked), count = ticked.length;
  page.checked = count === ticks().length;
  if (matching && !page.checked) matching.checked = false;
  const label = matching?.checked ? "Every match selected" : `${count} selected`;
  document.getElementById("selected").textContent = count ? label : "Select this page";
  showActionsFor(count && !matching?.checked ? ticked : ticks());
  const apply = bulk.querySelector(".primary");
  apply.disabled = document.getElementById("download").disabled = !count;
  const ofEveryPage = matching?.checked ? "Apply this to every clip that matches, on all pages?" : "";
  apply.dataset.confirm = [bulk.elements.do.selectedOptions[0].dataset.confirm, ofEveryPage].join(" ").trim();
}

function showActionsFor(chosen) {
  const actions = bulk.elements.do;
  for (const option of actions.querySelectorAll("[data-needs]")) {
    const applies = matching?.checked || chosen.some((tick) => tick.closest(".tile").querySelector(option.dataset.needs));
    option.hidden = option.disabled = !applies; // Safari cannot hide an option
    if (!applies && option.selected) actions.value = "";
  }
  for (const part of bulk.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== actions.value;
}

function tickAll(checked) {
  for (const tick of ticks()) tick.checked = checked;
  show();
}

function publishedVideo(tile) {
  const isWithheld = tile.querySelector(".badge:is(.held, .pulled, .failed, .processing)");
  return !isWithheld && tile.querySelector(".badges").dataset.video;
}

on("change", "#select-page, #select-matching", ({ checked }) => tickAll(checked));
on("click", "#download", async () => {
  const chosen = ticks().filter(({ checked }) => checked);
  const videos = chosen.map((tick) => publishedVideo(tick.closest(".tile"))).filter(Boolean);
  const leftOut = videos.length < chosen.length ? " Clips that are not published are left out." : "";
  toast(`Downloading ${videos.length} of the ${chosen.length} selected on this page.${leftOut}`);
  for (const video of videos) {
    Object.assign(document.createElement("a"), { href: `${video}?download`, download: "" }).click();
    await new Promise((resolve) => setTimeout(resolve, 300)); // browsers drop downloads that come too fast
  }
});
on("change", "#bulk [name=do]", show);
on("live", ".tile", show);
on("done", "#bulk", () => tickAll(false));
on("click", ".tick", (tick, { shiftKey }) => {
  if (shiftKey && lastTicked) {
    const [from, to] = [tick, lastTicked].map((one) => ticks().indexOf(one)).sort((a, b) => a - b);
    for (const between of ticks().slice(from, to + 1)) between.checked = tick.checked;
  }
  lastTicked = tick;
  show();
});
show();
