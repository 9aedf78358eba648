// Review's queue, one step at a time. Each answer teaches, so the next step is always fetched afresh.

import { act, offerNames, on, shownToast, toast } from "./actions.js";
import { onPointing, showFrame } from "./pointing.js";

// What is remembered goes into an address, which has a limit.
const REMEMBERED = 120, LOOK_AGAIN_MS = 3000;
const naming = document.getElementById("relabel"), frame = document.getElementById("whole-frame");
const history = [];
// The names whose groups each item was clicked out of, and the items that were skipped.
let remembered = [], current;

const step = () => document.getElementById("step");
const items = () => [...step().querySelectorAll("[data-item]")];
const pictureOf = (item) => item.querySelector(".picture");
const isIn = (item) => pictureOf(item)?.ariaPressed !== "false";
const remember = (pairs) => (remembered = [...remembered.filter((old) => !pairs.some((pair) => `${pair}` === `${old}`)), ...pairs].slice(-REMEMBERED));

function goTo(item) {
  current?.classList.remove("current");
  (current = item)?.classList.add("current");
}

function move(by) {
  goTo(current ? (items()[items().indexOf(current) + by] ?? current) : items()[0]);
  current?.scrollIntoView({ block: "nearest" });
}

function show(next) {
  step().replaceWith(next);
  next.querySelector("[data-do=undo]").disabled = !history.length;
  goTo(items().length === 1 ? items()[0] : undefined);
  if (next.getBoundingClientRect().top < 0) next.scrollIntoView();
}

/** A key that is pressed meanwhile is dropped, since it could only be for pictures that nobody has seen. */
async function whileBusy(work) {
  const before = step();
  if (before.ariaBusy) return;
  before.ariaBusy = "true";
  await work().finally(() => (before.ariaBusy = null));
}

async function fetchStep() {
  const text = await fetch(`${location.pathname}?${new URLSearchParams(remembered)}`).then((response) => response.text(), () => "");
  return new DOMParser().parseFromString(text, "text/html").getElementById("step");
}

async function showNext() {
  const next = await fetchStep();
  if (next) show(document.adoptNode(next));
  else toast("The next pictures did not come. Reload the page.", true);
}

/** Takes an item out of the group, or puts it back. With a button, the item has that answer instead. */
function mark(item, button) {
  const picture = pictureOf(item), isOut = button ? button.ariaPressed !== "true" : isIn(item);
  if (!picture) return;
  for (const own of item.querySelectorAll("[data-own]")) own.ariaPressed = isOut && own === button;
  picture.ariaPressed = !isOut;
  picture.dataset.instead = button ? button.title || button.textContent : "Left out";
}

/** This one answer is sent at once, so that skipping the group or leaving the page cannot lose it. */
async function cutPerson(item) {
  const result = await act(step().dataset.answer, [["item", item.dataset.item], ["do", "person"], ["name", ""]]);
  if (!result) return;
  history.push({ shown: step().cloneNode(true), before: remembered, decisions: result.decisions });
  step().querySelector("[data-do=undo]").disabled = false;
  item.remove();
  if (!items().length) await showNext();
}

function fieldsFor(verdict, name) {
  const claim = step().querySelector("[data-claim]")?.dataset.claim;
  if (claim) return [["claim", claim], ["do", verdict === "person" ? verdict : "no_person"], ["name", name]];
  return items().flatMap((item) => {
    let own = item.querySelector("[data-own][aria-pressed=true]")?.dataset;
    if (!own && !isIn(item)) return [];
    if (verdict === "accept") own ??= { own: "rename", name: item.dataset.proposed };
    return [["item", item.dataset.item], ["do", own?.own ?? verdict], ["name", own ? (own.name ?? "") : name]];
  });
}

async function answer(verdict, name = "", isTyped = false) {
  const shown = step(), fields = fieldsFor(verdict, name), before = remembered;
  const isSeen = (picture) => picture.naturalWidth && picture.complete;
  if (verdict !== "person" && ![...shown.querySelectorAll("[data-item] img")].every(isSeen)) return toast("Wait for the pictures.", true);
  let choices = [];
  const result = fields.length ? await act(shown.dataset.answer, fields, (offered) => (choices = offered)) : { decisions: [] };
  // The toast is shown again, as the dialog dims it.
  if (result === null && (isTyped || choices.length)) return askForName(name, shownToast(), choices);
  if (result === null && !shown.dataset.isRestored) return showNext();
  if (!result) return;
  const refused = verdict === "rename" && fields.length && !isTyped ? name : shown.dataset.proposed;
  const odd = items().filter((item) => !isIn(item) && !item.querySelector("[data-own][aria-pressed=true]"));
  remember(odd.map((item) => ["odd", `${item.dataset.item}:${item.dataset.proposed ?? refused}`]));
  history.push({ shown, before, decisions: result.decisions });
  await showNext();
}

async function skip() {
  history.push({ shown: step(), before: remembered, decisions: [] });
  remember(items().map((item) => ["skipped", item.dataset.item]));
  await showNext();
}

async function undo() {
  const { shown, before, decisions } = history.at(-1);
  const result = !decisions.length || (await act(document.getElementById("review").dataset.undo, decisions.map((id) => ["decision", id])));
  if (result === undefined) return; // it never arrived, and can be tried again
  history.pop();
  if (!result) return showNext();
  remembered = before;
  // Its clips may still be being made again, so a refusal must leave it on the page.
  shown.dataset.isRestored = true;
  if (shown !== step()) show(shown);
}

function askForName(typed = "", whyAgain = "", choices = []) {
  naming.querySelector("[name=name]").value = typed;
  Object.assign(naming.querySelector(".error"), { textContent: whyAgain, hidden: !whyAgain });
  offerNames(naming.querySelector("form"), choices);
  naming.showModal();
}

const COMMANDS = { skip, undo, type: async () => askForName() };
const press = ({ dataset, disabled }) => disabled || whileBusy(COMMANDS[dataset.do] ?? (() => answer(dataset.do, dataset.name)));
const perRow = () => getComputedStyle(items()[0]?.parentElement ?? step()).gridTemplateColumns.split(" ").length;
const KEYS = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-perRow()),
  arrowdown: () => move(perRow()),
  " ": () => current && mark(current),
  f: () => items().length && showFrame((current ?? items()[0]).dataset),
  o: () => current && window.open(current.querySelector("a").href),
};

document.addEventListener("keydown", (event) => {
  // A dialog that has just closed keeps the focus for a moment.
  const key = event.key.toLowerCase(), target = event.target.closest("dialog:not([open])") ? document.body : event.target;
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z") || target.matches("input") || naming.open) return;
  if (frame.open) return key === "f" && !event.repeat && frame.close();
  if (["enter", " "].includes(key) && target.matches("a, button")) return;
  // A doubtful person's step has no primary button, so Enter, pressed out of habit, overrules nobody.
  const button = [...step().querySelectorAll("[data-key]")].find((own) => (key === "enter" ? own.matches(".primary") : own.dataset.key === key));
  if (!button && !KEYS[key]) return;
  event.preventDefault();
  // A key that is held down would answer step after step, which nobody has looked at.
  if (!event.repeat || key.startsWith("arrow")) button ? press(button) : KEYS[key]();
});

// A button that took the focus from a click would also take the Enter that is meant for the group.
on("mousedown", "#step button", (_, event) => {
  event.preventDefault();
  document.activeElement.blur();
});
on("click", "#step [data-do]", press);
on("click", "[data-own]", (button) => (button.dataset.own === "person" ? cutPerson : mark)(button.closest("[data-item]"), button));
on("click", "#step .picture", ({ parentElement: item }) => (items().length > 1 || !isIn(item) ? mark(item) : showFrame(item.dataset)));
on("click", "[data-frame]", ({ parentElement: item }) => showFrame(item.dataset));
onPointing("#step .pointable", ({ parentElement: item }, drawn) => showFrame(item.dataset, { drawn }));
on("pointermove", "#step .tile", goTo);
on("submit", "#relabel form", (form) => {
  naming.close();
  whileBusy(() => answer("rename", form.elements.name.value.trim(), true));
});
frame.addEventListener("pointed", ({ detail: { decisions } }) => {
  history.push({ shown: step(), before: remembered, decisions });
  step().querySelector("[data-do=undo]").disabled = false;
  // It will come back with its box. In a group, the others keep their marks.
  if (items().length === 1) whileBusy(skipUntilItReturns);
  else if (current && isIn(current)) mark(current);
});

async function skipUntilItReturns() {
  remember(items().map((item) => ["skipped", item.dataset.item]));
  await showNext();
}

// Clips that are being cut again, and new footage, join the queue by themselves.
setInterval(async () => {
  const shown = step(), next = items().length || document.hidden ? null : await fetchStep();
  if (next?.querySelector("[data-item]") && shown === step() && !shown.ariaBusy) show(document.adoptNode(next));
}, LOOK_AGAIN_MS);

goTo(items().length === 1 ? items()[0] : undefined);
