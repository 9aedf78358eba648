// Talking to the server, and telling the operator what came of it.

export const csrfToken = () => document.getElementById("toasts").dataset.csrf;

export function toast(message, isError = false) {
  const note = Object.assign(document.createElement("p"), { textContent: message, className: isError ? "error" : "" });
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), isError ? 9000 : 3000 + 30 * message.length);
}

export const shownToast = () => document.getElementById("toasts").textContent;

/** Goes to the address, or else reloads. The page that comes shows the message that this one was showing. */
export function leavePage(url) {
  sessionStorage.toast = shownToast();
  if (url) location.assign(url);
  else location.reload();
}

export function showLastPagesToast() {
  if (sessionStorage.toast) toast(sessionStorage.toast);
  sessionStorage.removeItem("toast");
}

/** Resolves to the action's answer, or else, once the operator has been told why not, to null if it was refused
 * and to undefined if it never arrived. A refusal may offer choices, which go to `onChoices`. */
export async function act(url, fields = [], onChoices = () => {}) {
  try {
    const response = await fetch(url, {
      method: "POST",
      body: new URLSearchParams(fields),
      headers: { Accept: "application/json", "X-CSRFToken": csrfToken() },
    });
    if (response.redirected) return toast("You have been signed out. Reload the page to sign in again.", true);
    const answer = await response.json();
    if (answer.message) toast(answer.message, !response.ok);
    if (answer.choices) onChoices(answer.choices);
    return response.ok ? answer : null;
  } catch {
    toast("That did not go through. Try again, and reload the page if it keeps failing.", true);
  }
}

/** Puts a button for each name under a form's box, in place of any earlier ones. It types that name and sends the form. */
export function offerNames(form, choices, submitter) {
  form.querySelector(".name-choices")?.remove();
  if (!choices.length) return;
  const row = Object.assign(document.createElement("div"), { className: "row name-choices" });
  for (const [label, name] of choices) {
    const onclick = () => {
      form.elements.name.value = name;
      form.requestSubmit(submitter);
    };
    row.append(Object.assign(document.createElement("button"), { className: "btn", type: "button", textContent: label, onclick }));
  }
  form.append(row);
}

/** This page as the server would make it now. */
export async function freshPage() {
  const response = await fetch(location.href);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export const data = (id) => JSON.parse(document.getElementById(id).textContent);

/** Calls `handle` with the nearest match, also for elements that arrive later. */
export function on(type, selector, handle) {
  const listener = (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  };
  document.addEventListener(type, listener, { capture: true });
}

export function place(element, [left, top, right, bottom]) {
  const sides = { left, top, width: right - left, height: bottom - top };
  for (const [side, share] of Object.entries(sides)) element.style[side] = `${100 * share}%`;
  return element;
}
