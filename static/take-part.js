// Keeps a participant's words until the server has them, and makes the keyboard quick.
// Every page works without it.

// Blocking cookies blocks localStorage too. The tab's history entry is then what is left.
const memory = {
  get(key) {
    try {
      return JSON.parse(localStorage.getItem(`goldstd-${key}`));
    } catch {
      return history.state?.[key] ?? null;
    }
  },
  set(key, value) {
    try {
      if (value === null) localStorage.removeItem(`goldstd-${key}`);
      else localStorage.setItem(`goldstd-${key}`, JSON.stringify(value));
    } catch {
      history.replaceState({ [key]: value }, "");
    }
  },
};

// Safari ends a composition before the key that ends it, and marks that key with 229.
const isComposing = (event) => event.isComposing || event.keyCode === 229;

// The nearest tick box in the row above (-1) or below (1).
function inNextRow(ticks, from, direction) {
  const place = (tick) => tick.parentNode.getBoundingClientRect();
  const down = (tick) => direction * (place(tick).top - place(from).top);
  const across = (tick) => Math.abs(place(tick).left - place(from).left);
  return ticks.filter((tick) => down(tick) > 1).sort((a, b) => down(a) - down(b) || across(a) - across(b))[0] ?? from;
}

function setUpAnswer(form) {
  const boxes = [...form.querySelectorAll("[name=keyword]")];
  const ticks = [...form.querySelectorAll("[type=checkbox]")];
  const none = form.querySelector("[name=none]");
  const button = form.querySelector("button");
  const message = form.querySelector("#message");
  const texts = message.dataset; // In the page's language.
  const sendLabel = button.textContent;
  const isCheck = Boolean(form.querySelector("[data-check]"));
  const { api, token, draft, next } = form.dataset;
  const draftKey = `draft-${draft}`;
  let sending = false;
  let retry;
  let pasted = false;
  let copiedHere = null;

  const wordsIn = (box) => box.value.split(/[,;，；、،؛]/).map((word) => word.trim()).filter(Boolean);
  const ticked = () => ticks.filter((tick) => tick.checked && tick !== none).map((tick) => tick.value);
  const keywords = () => (none ? ticked() : boxes.map((box) => box.value));

  function say(text, kind = "error") {
    if (message.textContent === text) return;
    const notice = Object.assign(document.createElement("p"), { className: `notice ${kind}`, textContent: text });
    message.replaceChildren(...(text ? [notice] : []));
  }

  function mark(isWrong) {
    for (const box of boxes) box.setAttribute("aria-invalid", wordsIn(box).some(isWrong));
  }

  // Plurals and accents need the server's normaliser, which has its say when the answer is sent.
  function pointOutRepeats() {
    const lower = (word) => word.toLocaleLowerCase(/^(tr|az)\b/.test(boxes[0].lang) ? "tr" : "en"); // I is not i there.
    const words = boxes.flatMap(wordsIn).map(lower);
    const repeated = words.find((word, place) => words.indexOf(word) < place);
    mark((word) => lower(word) === repeated);
    say(repeated ? texts.twice.replace("{word}", () => repeated) : "");
  }

  function restoreDraft() {
    const saved = memory.get(draftKey);
    if (!saved || message.textContent) return; // A page with a message holds what was just sent.
    pasted = Boolean(saved.pasted);
    boxes.forEach((box, place) => (box.value ||= saved.keywords[place] ?? ""));
    for (const tick of ticks) tick.checked ||= tick === none ? saved.none : saved.keywords.includes(tick.value);
  }

  function refused(detail) {
    say(detail);
    const quoted = detail.split(/\s*[“”„«»「」]\s*/);
    mark((word) => quoted.includes(word));
    const wrong = boxes.findLast((box) => box.getAttribute("aria-invalid") === "true");
    (wrong ?? boxes.find((box) => !box.value.trim()))?.focus();
  }

  function alreadyAnswered(detail) {
    memory.set(draftKey, null);
    say(`${detail} ${texts.otherTab}`, "warning");
    const onward = Object.assign(document.createElement("a"), { className: "button", href: next, textContent: texts.onward });
    button.replaceWith(onward);
    onward.focus();
  }

  async function put() {
    try {
      const response = await fetch(api, {
        method: "PUT",
        headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
        body: JSON.stringify({ keywords: keywords(), pasted }),
        signal: AbortSignal.timeout?.(20000),
      });
      // Only the server's own reply counts: a Wi-Fi login page says 200 too.
      return { ...(await response.json()), status: response.status };
    } catch {
      return {};
    }
  }

  async function send(pause = 1000) {
    clearTimeout(retry);
    sending = true;
    button.textContent = texts.sending;
    const { stored, status, detail } = await put();
    if (stored || status === 401) { // They were erased, and the next page says so.
      memory.set(draftKey, null);
      return location.replace(next);
    }
    sending = false;
    button.textContent = sendLabel;
    if (status === 409) return alreadyAnswered(detail);
    if (detail && status < 500) return refused(detail);
    say(texts.unsent, "warning");
    button.textContent = texts.again;
    retry = setTimeout(() => send(Math.min(2 * pause, 15000)), pause * (1 + Math.random()));
  }

  form.addEventListener("submit", (event) => {
    if (!api) return;
    event.preventDefault();
    if (none && !none.checked && !ticked().length) say(texts.unticked);
    else if (!sending) send();
    message.scrollIntoView({ block: "nearest" });
  });

  // Only the fact is sent, and moving their own words between the boxes does not count.
  for (const kind of ["copy", "cut", "dragstart"]) {
    form.addEventListener(kind, ({ target }) => (copiedHere = target.value?.slice(target.selectionStart, target.selectionEnd)));
  }
  for (const kind of ["paste", "drop"]) {
    form.addEventListener(kind, (event) => {
      const text = (event.clipboardData ?? event.dataTransfer)?.getData("text");
      pasted ||= boxes.includes(event.target) && text !== "" && text !== copiedHere;
    });
  }

  form.addEventListener("input", ({ target }) => {
    clearTimeout(retry); // It would send a half-typed word.
    if (target.checked) for (const tick of ticks) if ((tick === none) !== (target === none)) tick.checked = false;
    if (none || !target.matches("[aria-invalid=true]")) say("");
    else pointOutRepeats();
    if (draft) memory.set(draftKey, { keywords: keywords(), none: Boolean(none?.checked), pasted });
  });

  form.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (isComposing(event) || event.altKey || event.metaKey) return;
    if (key === "Enter" && boxes.includes(target) && !isCheck) {
      const empty = boxes.find((box) => !box.value.trim());
      if (empty && boxes.flatMap(wordsIn).length < boxes.length) {
        event.preventDefault();
        empty.focus();
        pointOutRepeats();
      }
    } else if (ticks.includes(target)) {
      const right = form.querySelector(".pool").closest("[dir]").dir === "rtl" ? -1 : 1;
      const step = { ArrowLeft: -right, ArrowRight: right, Home: -Infinity, End: Infinity }[key];
      const direction = { ArrowUp: -1, ArrowDown: 1 }[key];
      if (key === "Enter") form.requestSubmit();
      else if (direction) inNextRow(ticks, target, direction).focus();
      else if (step) ticks[Math.max(0, Math.min(ticks.length - 1, ticks.indexOf(target) + step))].focus();
      else return;
      event.preventDefault();
    }
  });

  // Not when the focus goes to the button: a message would move it from under the pointer.
  form.addEventListener("focusout", ({ relatedTarget }) => {
    if (boxes.includes(relatedTarget) && !message.textContent) pointOutRepeats();
  });

  if (draft) restoreDraft();
  form.querySelector(".keys").hidden = false;
  ticks[0]?.focus({ preventScroll: true });
}

// An open invitation has no id of its own, so the browser remembers the one that it was given.
function rememberVolunteer(form) {
  const key = `volunteer-${form.dataset.volunteer}`;
  const [earlier, fresh] = [memory.get(key), form.participant.value];
  const beenHere = form.querySelector("#been-here");
  beenHere.hidden = !earlier;
  form.addEventListener("submit", ({ submitter }) => {
    if (submitter?.name === "decline") return;
    form.participant.value = earlier && beenHere.querySelector("input").checked ? earlier : fresh;
    memory.set(key, form.participant.value);
  });
}

// Only the address that earned a code shows it, so a browser that opens the link anew goes there.
function rememberCode({ dataset: { codeOf }, id }) {
  const key = `code-${codeOf}`;
  const earlier = memory.get(key);
  if (id === "code") memory.set(key, location.href);
  else if (earlier && earlier !== location.href) location.replace(earlier);
}

// Leaves the waiting page as soon as there is something else to show.
function watch(link) {
  setInterval(async () => {
    const response = await fetch(link.href).catch(() => null);
    if (response?.ok && !(await response.text()).includes("data-watch")) location.replace(link.href);
  }, 10000);
}

// That Enter chooses the characters, and must send no form.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && isComposing(event)) event.preventDefault();
});
document.querySelectorAll("#answer").forEach(setUpAnswer);
document.querySelectorAll("[data-volunteer]").forEach(rememberVolunteer);
document.querySelectorAll("[data-code-of]").forEach(rememberCode);
document.querySelectorAll("[data-watch]").forEach(watch);
