// Keeps each element that has `data-live` up to date, over one websocket.

export const MOST_ROWS = 200;
const SILENCE_MS = 25000;
let socket, watchdog, failures = 0;

/** Call it again when there are new live elements. */
export function connect() {
  if (socket) {
    socket.onclose = socket.onmessage = null;
    socket.readyState === WebSocket.CONNECTING ? (socket.onopen = ({ target }) => target.close()) : socket.close();
  }
  const names = [...document.querySelectorAll("[data-live]")].map((element) => element.dataset.live);
  const isRow = (name) => /-\d+$/.test(name);
  const query = new URLSearchParams([
    ...names.filter((name) => !isRow(name)).map((name) => ["panel", name]),
    ...names.filter(isRow).slice(0, MOST_ROWS).map((name) => ["row", name]),
  ]);
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/live?${query}`);
  socket.onmessage = ({ data }) => {
    failures = 0;
    showOffline(false);
    expectNewsWithin(SILENCE_MS);
    for (const [name, html] of Object.entries(JSON.parse(data))) update(name, html);
  };
  socket.onclose = () => {
    showOffline(++failures > 1);
    expectNewsWithin(Math.min(5000, 500 * 2 ** failures));
  };
  expectNewsWithin(SILENCE_MS);
}

// A phone that has slept can hold a dead connection that never says so.
function expectNewsWithin(ms) {
  clearTimeout(watchdog);
  watchdog = setTimeout(connect, ms);
}

// A websocket does not say why it was refused, so a page is asked whether the sign-in has ended.
async function showOffline(isOffline) {
  const signedOut = document.getElementById("signed-out");
  const answer = isOffline && (await fetch(signedOut.dataset.check, { redirect: "manual" }).catch(() => null));
  signedOut.hidden = answer?.type !== "opaqueredirect";
  document.getElementById("offline").hidden = failures < 2 || !signedOut.hidden;
}

function update(name, html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  for (const element of document.querySelectorAll(`[data-live="${name}"]`)) {
    patchChildren(element, fresh);
    element.dispatchEvent(new Event("live", { bubbles: true }));
  }
}

/** Changes only what differs, so that focus, typing and a click in progress survive. */
export function patchChildren(element, fresh) {
  [...fresh.childNodes].forEach((wanted, index) => {
    const present = element.childNodes[index];
    if (!present) element.append(document.importNode(wanted, true));
    else if (identity(present) !== identity(wanted)) present.replaceWith(document.importNode(wanted, true));
    else if (present.nodeType !== Node.ELEMENT_NODE) present.nodeValue = wanted.nodeValue;
    else if (!present.isEqualNode(wanted)) patch(present, wanted);
  });
  while (element.childNodes.length > fresh.childNodes.length) element.lastChild.remove();
}

// A tick, typing or a click must not pass to the box or form that takes its place in a list.
const identity = (node) => `${node.nodeName} ${node.type === "checkbox" ? node.value : ""} ${node.getAttribute?.("action")}`;

export function patch(element, fresh) {
  for (const { name } of [...element.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  patchChildren(element, fresh);
}
