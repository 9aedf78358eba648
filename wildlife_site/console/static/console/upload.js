// Sends files one after another, each as the whole body of a request, which the browser streams from disk.

import { csrfToken, data, on } from "./actions.js";
import { MOST_ROWS, connect } from "./live.js";

const form = document.getElementById("upload");
const drop = document.getElementById("drop");
const results = document.getElementById("results");
const { litterFolders, litterFile, maxBytes } = data("rules");
const counts = { waiting: 0, taken: 0, duplicate: 0, refused: 0 };
let queue = Promise.resolve(), reconnecting;

function count(from, to) {
  if (from) counts[from]--;
  counts[to]++;
  const words = { waiting: "to go", taken: "taken in", duplicate: "already here", refused: "not taken" };
  const parts = Object.entries(words).filter(([name]) => counts[name]).map(([name, text]) => `${counts[name]} ${text}`);
  document.getElementById("summary").textContent = parts.join(", ");
  results.hidden = false;
}

function isLitter(path) {
  const folders = path.toLowerCase().split("/"), name = folders.pop();
  return folders.some((one) => one.startsWith(".") || litterFolders.includes(one)) || new RegExp(`^(${litterFile})$`).test(name);
}

/** `path` is within the folder that was dropped, as its subfolders name the cameras. */
function add(file, path) {
  if (isLitter(path)) return;
  const line = newLine(path);
  const query = new URLSearchParams([...new FormData(form), ["path", path], ["modified", Math.max(0, file.lastModified / 1000)]]);
  if (file.size > maxBytes) finish(line, { message: `It is over the limit of ${maxBytes / 1e9} GB.` });
  else enqueue(line, file, query);
}

function newLine(name) {
  const line = results.appendChild(document.getElementById("result").content.firstElementChild.cloneNode(true));
  line.querySelector(".name").textContent = name;
  count(null, "waiting");
  return line;
}

function enqueue(line, file, query) {
  line.querySelector(".message").textContent = "Waiting";
  queue = queue.then(async () => {
    const answer = await send(line, file, query);
    finish(line, answer);
    const retry = line.querySelector("button");
    retry.hidden = Boolean(answer.url);
    retry.onclick = () => {
      retry.hidden = true;
      line.querySelector(".state").replaceChildren();
      line.querySelector("progress").hidden = false;
      count("refused", "waiting");
      enqueue(line, file, query);
    };
  });
}

function send(line, file, query) {
  return new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.onprogress = ({ loaded, total }) => {
      line.querySelector("progress").value = loaded / (total || 1);
      const progress = `${(loaded / 1e6).toFixed(0)} of ${(total / 1e6).toFixed(0)} MB`;
      line.querySelector(".message").textContent = loaded < total ? progress : "Verifying the copy";
    };
    const why = () => (request.status ? "It was refused. Sign in again, or check a proxy's size limit." : "The connection was lost.");
    request.onloadend = () => resolve(request.response ?? { message: why() });
    request.open("PUT", `${form.dataset.url}?${query}`);
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.send(file);
  });
}

function followAfresh() {
  clearTimeout(reconnecting);
  reconnecting = setTimeout(connect, 300);
}

function finish(line, { outcome = "refused", message, clip, url }) {
  count("waiting", outcome);
  line.querySelector("progress").hidden = true;
  line.querySelector(".message").textContent = message || "Taken in";
  const state = line.querySelector(".state");
  if (url) Object.assign(line.querySelector(".name"), { href: url, target: "_blank", className: "name link" });
  if (clip) {
    state.dataset.live = `clip-${clip}`;
    followAfresh();
  } else if (!url) {
    state.append(Object.assign(document.createElement("span"), { className: "badge failed", textContent: "Not taken" }));
  }
}

async function addEntry(entry, path = "") {
  if (entry.isFile) return add(await new Promise((done, fail) => entry.file(done, fail)), path || entry.name);
  const reader = entry.createReader();
  const nextBatch = () => new Promise((done, fail) => reader.readEntries(done, fail));
  for (let batch = await nextBatch(); batch.length; batch = await nextBatch()) {
    for (const child of batch) await addOrReport(child, path ? `${path}/${child.name}` : child.name);
  }
}

// What cannot be read must not pass for an empty folder.
const addOrReport = (entry, path) =>
  addEntry(entry, path).catch(() => finish(newLine(path || entry.name), { message: "It cannot be read. The card may be failing." }));

on("change", "#files, #folder", (input) => {
  for (const file of input.files) {
    const within = file.webkitRelativePath.split("/").slice(1).join("/");
    add(file, within || file.name);
  }
  input.value = "";
});
on("submit", "#upload", (_, event) => event.preventDefault());
// A finished clip needs no more following, which leaves room for the rest of a large card.
on("live", ".state", (state) => {
  if (state.querySelector(".processing")) return;
  delete state.dataset.live;
  if (results.querySelectorAll("[data-live]").length >= MOST_ROWS) followAfresh();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", type === "dragover");
  });
}
document.addEventListener("drop", async ({ dataTransfer }) => {
  const dropped = [...dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  for (const [entry, file] of dropped) {
    if (entry) await addOrReport(entry);
    else if (file) add(file, file.name);
  }
});
addEventListener("beforeunload", (event) => counts.waiting && event.preventDefault());
