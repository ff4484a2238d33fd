// Conveniences for the researcher's pages, all of which work without them.
//
//   id="x" data-refresh="MS"   replaced by its twin from a fresh copy of the page, for as long as
//                              the twin has data-refresh too. data-source names another page, and
//                              data-reload reloads the whole page once the twin stops refreshing.
//   <form data-auto>           sent when a choice changes; its [data-manual] button is hidden. A menu
//                              that is changed by keys shows the button, and waits for it or Enter.
//   <input data-enter="ID">    Enter presses button ID, and not the form's first. Changing it sends nothing.
//   <form data-confirm="Q">    asks first, as does a <button data-confirm="Q">.
//   <button data-copy="ID" hidden>  copies the text of element ID.

function refreshLater(element) {
  setTimeout(() => refresh(element), Number(element.dataset.refresh));
}

function isInUse(element) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && element.contains(selection.anchorNode);
  return selected || element.querySelector("input:focus, select:focus, textarea:focus");
}

// What was typed or ticked outlasts the reload.
const fields = () => [...document.querySelectorAll("form[method=post] :is(input, select, textarea)[id]")];
const edited = new Set();
document.addEventListener("input", ({ target }) => /file|password/.test(target.type) || edited.add(target.id));

function reload() {
  const kept = fields().filter(({ id }) => edited.has(id));
  sessionStorage.typed = JSON.stringify(kept.map((f) => [f.id, f.value, f.checked, f === document.activeElement]));
  location.replace(location.href.split("#")[0]);
}

for (const [id, value, checked, focused] of JSON.parse(sessionStorage.typed ?? "[]")) {
  const field = document.getElementById(id);
  if (!field) continue;
  edited.add(id);
  Object.assign(field, { value, checked }).closest("details")?.setAttribute("open", "");
  if (focused) field.focus();
}
delete sessionStorage.typed;

async function refresh(element) {
  if (!element.isConnected) return;
  if (document.hidden || isInUse(element)) return refreshLater(element);
  let twin;
  try {
    const response = await fetch(element.dataset.source || location.href);
    if (!response.ok) return refreshLater(element);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    twin = page.getElementById(element.id);
  } catch {
    return refreshLater(element); // The server may be restarting.
  }
  if ("reload" in element.dataset && !twin?.dataset.refresh) return reload();
  if (!twin) return;
  for (const noscript of twin.querySelectorAll("noscript")) noscript.remove();
  if (isInUse(element) || twin.outerHTML === element.served) return refreshLater(element);
  twin.served = twin.outerHTML;
  const wasOpen = [...element.querySelectorAll("details")].map((details) => details.open);
  twin.querySelectorAll("details").forEach((details, n) => (details.open = wasOpen[n] ?? details.open));
  const controls = (parent) => [...parent.querySelectorAll("a, button, summary")];
  const focused = controls(element).indexOf(document.activeElement);
  const scrolled = [...element.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  element.replaceWith(twin);
  twin.querySelectorAll(".scroll").forEach((box, n) => (box.scrollLeft = scrolled[n] ?? 0));
  enhance(twin);
  controls(twin)[focused]?.focus({ preventScroll: true });
  if (twin.dataset.refresh) refreshLater(twin);
}

function enhance(root) {
  root.querySelectorAll("[data-refresh]").forEach(refreshLater);
  for (const button of root.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
  for (const button of root.querySelectorAll("[data-auto] [data-manual]")) button.hidden = true;
}

// An arrow key changes a closed menu at once, on the way to the choice that is meant.
let steered = null;
document.addEventListener("pointerdown", () => (steered = null));
document.addEventListener("keydown", (event) => {
  steered = event.target.closest("form[data-auto] select");
  if (event.key !== "Enter" || event.isComposing) return;
  const waiting = steered?.form.querySelector("button[data-manual]:not([hidden])");
  const button = waiting ?? document.getElementById(event.target.dataset.enter);
  if (!button) return;
  event.preventDefault();
  button.click();
});

document.addEventListener("change", ({ target }) => {
  if (!target.form?.matches("[data-auto]") || target.dataset.enter) return;
  if (target !== steered) return target.form.requestSubmit();
  for (const button of target.form.querySelectorAll("[data-manual]")) button.hidden = false;
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.defaultPrevented || event.target.method !== "post") return;
  // A double click sends once. The block lapses, since a download leaves the page where it is.
  if (event.timeStamp - event.target.sentAt < 1500) event.preventDefault();
  else event.target.sentAt = event.timeStamp;
});

// Back brings the old figures, but the browser would show the choices that led away from them.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted && performance.getEntriesByType("navigation")[0]?.type !== "back_forward") return;
  setTimeout(() => document.querySelectorAll("form[data-auto]").forEach((form) => form.reset()));
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset?.copy) return;
  await navigator.clipboard.writeText(document.getElementById(target.dataset.copy).textContent.trim());
  target.textContent = "Copied";
});

enhance(document);
