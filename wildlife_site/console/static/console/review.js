// The review grid. Verdicts show at once and are sent in order; one that is refused brings its cards back.

import { act, freshPage, offerNames, on, shownToast } from "./actions.js";

const toolbar = document.getElementById("review");
const grid = document.getElementById("crops");
const dialog = document.getElementById("relabel");
const refusal = dialog.querySelector(".error");
const verdicts = [];
let recent = JSON.parse(localStorage.recentNames ?? "[]");
let current, beingNamed, undoing, queue = Promise.resolve();

const cards = () => [...grid.querySelectorAll(".tile:not([hidden])")];
const selected = () => cards().filter((card) => card.ariaSelected === "true");
const chosen = () => (selected().length ? selected() : cards().filter((card) => card === current));
const inOrder = (step) => (queue = queue.then(step).catch(console.error));

function goTo(card) {
  current?.classList.remove("current");
  current = card;
  card?.classList.add("current");
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function move(by) {
  const shown = cards();
  goTo(shown[shown.indexOf(current) + by] ?? current);
}

function bringBack(judged) {
  for (const card of judged) card.hidden = false;
  document.getElementById("all-done").hidden = true;
  goTo(judged[0]);
}

function judge(verdict, name = "", judged = chosen()) {
  if (!judged.length) return;
  const place = cards().indexOf(judged[0]);
  for (const card of judged) Object.assign(card, { hidden: true, ariaSelected: "false" });
  goTo(cards()[place] ?? cards().at(-1));

  inOrder(async () => {
    const fields = [["do", verdict], ["name", name], ...judged.map((card) => ["sighting", card.dataset.sighting])];
    let choices = [];
    const answer = await act(toolbar.dataset.judge, fields, (offered) => (choices = offered));
    if (!answer) {
      bringBack(judged);
      // Unless they have gone on to another. The toast is shown again, as the dialog dims it.
      return verdict === "rename" && !dialog.open && askForName(judged, name, shownToast(), choices);
    }
    verdicts.push({ judged, decisions: answer.decisions });
    if (name && !recent.includes(name)) recent = [...recent, name].slice(-5);
    showTools();
  });
  if (!cards().length) inOrder(loadMore);
}

/** The dialog keeps its own cards, so that closing it leaves nothing selected for the next key. */
function askForName(judged, typed = "", whyAgain = "", choices = []) {
  beingNamed = judged;
  dialog.querySelector("[name=name]").value = typed;
  Object.assign(refusal, { textContent: whyAgain, hidden: !whyAgain });
  offerNames(dialog.querySelector("form"), choices);
  dialog.showModal();
}

function undo() {
  const own = (undoing = inOrder(async () => {
    const last = verdicts.at(-1);
    const answer = last && (await act(toolbar.dataset.undo, last.decisions.map((id) => ["decision", id])));
    if (answer !== undefined) verdicts.pop(); // or it never arrived, and can be tried again
    if (answer) bringBack(last.judged);
    showTools();
    if (undoing === own) undoing = null;
    return Boolean(answer) || !last;
  }));
}

/** What follows an undo is meant for the card that it brings back. So it waits, and is dropped if the undo fails. */
function run(command) {
  if (undoing && command !== undo) undoing.then((hasWorked) => hasWorked && command());
  else command();
}

async function loadMore() {
  if (cards().length) return;
  // A page of similar visits still lists those that have been judged.
  const isNew = ({ dataset }) => !grid.querySelector(`[data-sighting="${dataset.sighting}"]`);
  grid.append(...[...(await freshPage()).querySelectorAll("#crops .tile")].filter(isNew));
  document.getElementById("all-done").hidden = cards().length > 0;
  goTo(cards()[0]);
}

function showTools() {
  localStorage.recentNames = JSON.stringify(recent);
  toolbar.querySelector("[data-do=undo]").disabled = !verdicts.length;
  const buttons = recent.map((name, index) => {
    const button = Object.assign(document.createElement("button"), { className: "btn", onclick: () => run(() => judge("rename", name)) });
    button.append(name, Object.assign(document.createElement("kbd"), { textContent: index + 1 }));
    return button;
  });
  document.getElementById("recent").replaceChildren(...buttons);
}

const toggle = (card) => card && (card.ariaSelected = card.ariaSelected !== "true");
const perRow = () => getComputedStyle(grid).gridTemplateColumns.split(" ").length;
const selectWhere = (test) => cards().forEach((card) => (card.ariaSelected = test(card)));

const COMMANDS = {
  confirm: () => judge("confirm"),
  reject: () => judge("reject"),
  person: () => judge("person"),
  relabel: () => current && askForName(chosen()),
  undo,
};
const KEYS = {
  enter: COMMANDS.confirm,
  x: COMMANDS.reject,
  p: COMMANDS.person,
  r: COMMANDS.relabel,
  z: undo,
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-perRow()),
  arrowdown: () => move(perRow()),
  " ": () => toggle(current),
  a: () => selectWhere((card) => card.dataset.name === current.dataset.name),
  escape: () => selectWhere(() => false),
  o: () => current && window.open(current.querySelector("a").href),
};

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  const pressesIt = ["enter", " "].includes(key) && event.target.matches("a, button");
  const command = KEYS[key] ?? (recent[key - 1] && (() => judge("rename", recent[key - 1])));
  if (!command || isShortcut || pressesIt || dialog.open || event.target.matches("input")) return;
  event.preventDefault();
  // A key that is held down would give its verdict to card after card, which nobody has looked at.
  if (!event.repeat || key.startsWith("arrow")) run(command);
});

on("click", "[data-do]", ({ dataset }) => run(COMMANDS[dataset.do]));
dialog.addEventListener("close", () => dialog.open || dialog.querySelector("form").reset());
on("click", "[data-close]", () => dialog.close());
on("click", "#crops .picture", ({ parentElement: card }) => {
  goTo(card);
  toggle(card);
});
on("submit", "#relabel form", (form) => {
  dialog.close();
  judge("rename", form.elements.name.value.trim(), beingNamed);
});

showTools();
goTo(cards()[0]);
