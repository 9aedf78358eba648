// Keeps a clip's page in step with the pipeline. Its video and its photos listen for "refreshed".
import { freshPage, on } from "./actions.js";
import { patch } from "./live.js";

const kindOf = (page) => page.querySelector(".clip-layout")?.dataset.kind;
const stateNow = () => document.querySelector("#clip-state .badges")?.dataset.state;
let shownState = stateNow();

async function refresh() {
  const page = await freshPage();
  if (kindOf(page) !== kindOf(document)) return location.reload();
  for (const part of document.querySelectorAll("[data-refresh]")) patch(part, page.getElementById(part.id));
  document.dispatchEvent(new CustomEvent("refreshed", { detail: page }));
}

on("done", "form", (done) => {
  if (!("keepsText" in done.dataset)) done.reset();
  refresh();
});
on("pointed", "#whole-frame", refresh);
on("live", "#clip-state", () => {
  if (shownState !== (shownState = stateNow())) refresh();
});
