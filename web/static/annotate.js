// The annotation page. Each step goes to the server, whose reply is the next part of the page.
"use strict";

const RETRY_MILLISECONDS = 2000;
const TIMEOUT_MILLISECONDS = 15000;
const DOUBLE_TAP_MILLISECONDS = 350;

const main = document.querySelector("main");
const problem = document.querySelector("#problem");
const token = location.hash.slice(1);
const find = selector => main.querySelector(selector);
const words = () => main.firstElementChild.dataset;
const isBusy = () => main.ariaBusy === "true";

// What is not saved yet outlasts a reload: the step that is on its way, and the ticks and the note.
const unsaved = {
  read(name) {
    try {
      return sessionStorage.getItem(`${location.pathname} ${token} ${name}`);
    } catch {
      return null; // The browser forbids storage.
    }
  },
  write(name, value) {
    try {
      if (value) sessionStorage.setItem(`${location.pathname} ${token} ${name}`, value);
      else sessionStorage.removeItem(`${location.pathname} ${token} ${name}`);
    } catch {}
  },
};

const formFields = () => new URLSearchParams(new FormData(find("form")));

async function post(body) {
  try {
    const response = await fetch(location.pathname, {
      method: "POST",
      headers: { Accept: "text/html", ...(token && { Authorization: `Bearer ${encodeURIComponent(token)}` }) },
      body: new URLSearchParams(body),
      signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS),
    });
    const html = await response.text();
    // A proxy or a hotel's Wi-Fi may answer in the server's place, even with status 200.
    if (html.includes("data-title=")) return { html };
    return [400, 401, 413].includes(response.status) ? { html: null } : null;
  } catch {
    return null;
  }
}

// Sends a step until the server has taken it. The server stores a step once, however often it comes.
async function send(body) {
  if (isBusy()) return;
  main.ariaBusy = "true";
  main.inert = true;
  unsaved.write("step", body);
  let reply;
  while (!(reply = await post(body))) {
    problem.textContent = body ? words().unsaved : words().unreachable;
    await new Promise(resolve => setTimeout(resolve, RETRY_MILLISECONDS));
  }
  unsaved.write("step", null);
  main.ariaBusy = "false";
  main.inert = false;
  problem.textContent = reply.html ? "" : words().refused;
  if (!reply.html) return;
  if (body) unsaved.write("draft", null);
  show(reply.html);
}

function show(html) {
  const isGuideOpen = find("#guide")?.open;
  main.innerHTML = html;
  document.documentElement.lang = main.firstElementChild.lang;
  document.title = words().title;
  if (isGuideOpen && find("#guide")) find("#guide").open = true;
  restoreDraft();
  scrollTo(0, 0);
  find("#start").focus({ preventScroll: true }); // A screen reader then reads the text.
  main.classList.add("settling");
  setTimeout(() => main.classList.remove("settling"), DOUBLE_TAP_MILLISECONDS);
}

function restoreDraft() {
  const draft = new URLSearchParams(unsaved.read("draft") ?? "");
  if (!draft.has("place") || draft.get("place") !== find("[name=place]")?.value) return;
  for (const box of main.querySelectorAll(".choices input")) {
    box.checked = draft.getAll(box.name).includes(box.value);
  }
  find("textarea").value = draft.get("note");
  find("#note").open = Boolean(draft.get("note"));
}

function respond(skipReason) {
  const fields = formFields();
  if (skipReason) {
    fields.set("skip_reason", skipReason);
    find("dialog").close();
  } else if (!find(".choices :checked")) {
    problem.textContent = words().choose;
    return;
  }
  fields.set("action", "respond");
  send(fields.toString());
}

main.addEventListener("input", ({ target }) => {
  if (target.checked) {
    const contradicted = target.name === "none" ? "[name=chosen]" : "[name=none]";
    for (const box of main.querySelectorAll(contradicted)) box.checked = false;
  }
  problem.textContent = "";
  unsaved.write("draft", formFields().toString());
});

main.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.reason) respond(button.dataset.reason);
  else if (button.id === "next") respond();
  else if (button.id === "undo") send(`action=undo&response=${button.value}`);
  else if (button.id === "revisit") send("action=revisit");
  else if (button.id === "skip") find("dialog").showModal();
  else if (button.id === "cancel") find("dialog").close();
});

main.addEventListener("submit", event => event.preventDefault());

document.addEventListener("keydown", event => {
  const { key, target } = event;
  if (isBusy() || event.repeat || event.altKey || event.isComposing) return;
  const withControl = event.ctrlKey || event.metaKey;
  if (target.matches("textarea")) {
    if (key === "Escape") find("#start").focus();
    if (key !== "Enter" || !withControl) return;
  } else if (withControl || (key === "Enter" && target.matches("button, summary, a"))) {
    return;
  }
  const area = find("dialog[open]") ?? find("form");
  const control = [...(area?.querySelectorAll("[aria-keyshortcuts]") ?? [])].find(
    each => each.ariaKeyShortcuts.toLowerCase() === key.toLowerCase() && !each.closest("dialog:not([open])"),
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches("summary")) {
    find("#note").open = true;
    find("textarea").focus();
    return;
  }
  if (control.matches("input")) control.focus(); // A screen reader then says what was ticked.
  control.click();
});

addEventListener("hashchange", () => location.reload());
addEventListener("beforeunload", event => {
  if (problem.textContent && unsaved.read("step")) event.preventDefault();
});
send(unsaved.read("step") ?? "");
