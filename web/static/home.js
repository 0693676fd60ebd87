// The researcher's pages. A form's reply goes into the element that its `data-result` names. A part
// with `data-refresh` loads itself again, and one with `data-go` leads to another page.
"use strict";

const PREFECT_PASSWORD = "prefect-password"; // Where the Prefect UI keeps it.
const NO_ANSWER = "The server does not answer. Is `affectbench up` running?";

function showMessage(area, message, style = "notice") {
  const paragraph = document.createElement("p");
  paragraph.className = style;
  paragraph.textContent = message;
  area.replaceChildren(paragraph);
}

async function call(address, options = {}) {
  try {
    const response = await fetch(address, { ...options, headers: { Accept: "text/html", ...options.headers } });
    if (response.status === 401) return { text: "You are signed out. Reload the page." };
    return { ok: response.ok, status: response.status, text: await response.text() };
  } catch {
    return { text: NO_ANSWER };
  }
}

function activate(part) {
  if (part.dataset.go) location.assign(part.dataset.go);
  else if (part.dataset.refresh) setTimeout(refresh, 1000 * part.dataset.seconds, part);
}

async function refresh(part) {
  if (!part.isConnected) return;
  if (document.hidden && !("working" in part.dataset)) return activate(part);
  const reply = await call(part.dataset.refresh);
  if (!part.isConnected) return;
  if (reply.status === 400) return showMessage(part, reply.text);
  if (!reply.ok) return setTimeout(refresh, 3000, part);
  if (reply.text === part.lastReply) return activate(part); // The focus stays where it is.
  const template = document.createElement("template");
  template.innerHTML = reply.text;
  const fresh = template.content.firstElementChild;
  fresh.lastReply = reply.text;
  for (const open of part.querySelectorAll("details[id][open]")) fresh.querySelector(`#${open.id}`)?.toggleAttribute("open");
  part.replaceWith(fresh);
  activate(fresh);
}

async function submit(form, button) {
  const area = document.getElementById(button?.dataset.result ?? form.dataset.result);
  const working = area.querySelector("[data-working]");
  if (working) return working.scrollIntoView({ block: "center" }); // A second click starts no second run.
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) return;
  const body = new URLSearchParams(new FormData(form, button));
  if (button?.dataset.with) body.set(button.dataset.with, document.getElementById(button.dataset.with).value);

  // Links are shown only once, so earlier ones stay on the page.
  const holdsLinks = area.id === "new-links";
  if (holdsLinks) area.querySelectorAll(":scope > p").forEach(message => message.remove());
  const waiting = document.createElement("p");
  waiting.dataset.working = "";
  waiting.append(document.createElement("progress"));
  area.prepend(waiting);
  const reply = await call(button?.getAttribute("formaction") ?? form.getAttribute("action"), { method: "POST", body });
  const result = document.createElement("div");
  if (reply.ok) result.innerHTML = reply.text;
  else showMessage(result, reply.text);
  waiting.remove();
  if (!holdsLinks) area.replaceChildren();
  area.prepend(...result.childNodes);
  area.scrollIntoView({ block: "nearest" });
  area.querySelectorAll("[data-refresh], [data-go]").forEach(activate);
  if (holdsLinks) refresh(document.querySelector("#progress > [data-refresh]"));
}

// Puts a file into the store, and returns whether that was done.
async function upload(file, area) {
  showMessage(area, `Uploading ${file.name}…`, "quiet");
  const put = headers => call(`/files/${encodeURIComponent(file.name)}`, { method: "PUT", body: file, headers });
  let reply = await put({ "If-None-Match": "*" });
  if (reply.status === 412 && confirm(`Replace ${file.name}? Any labels on it that were not added are lost.`)) {
    reply = await put({});
  }
  if (reply.ok) showMessage(area, `Uploaded ${file.name}.`, "quiet");
  else showMessage(area, `${file.name} was not uploaded. ${reply.text}`);
  return reply.ok;
}

async function uploadChosen(input) {
  const { form } = input;
  const area = document.getElementById(form.dataset.result);
  const files = [...input.files];
  input.value = ""; // Choosing the same file again, once it is corrected, must count as a change.
  if (form.elements.file) form.elements.file.value = "";
  for (const file of files) {
    if (!(await upload(file, area))) return;
    if (form.elements.file) form.elements.file.value = file.name;
  }
  if (files.length && input.dataset.upload === "submit") submit(form);
  if (files.length && input.dataset.upload === "reload") location.reload();
}

async function fillFromFile(input) {
  const [file] = input.files;
  if (!file) return;
  const box = document.getElementById(input.dataset.fill);
  try {
    box.value = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    box.closest("details").open = true;
    box.closest("details").querySelector("summary").textContent = `Codebook: ${file.name}`;
  } catch {
    showMessage(document.getElementById(input.form.dataset.result), `${file.name} is not UTF-8 text. Save it as UTF-8.`);
  }
  input.value = "";
}

// One sign-in serves these pages and the Prefect UI.
async function signIn(fields, isAutomatic = false) {
  const reply = await call("/home/sign-in", { method: "POST", body: new URLSearchParams(fields) });
  const form = document.getElementById("sign-in");
  if (reply.ok) localStorage.setItem(PREFECT_PASSWORD, btoa(reply.text));
  if (!form) return;
  if (!reply.ok) {
    if (!isAutomatic) showMessage(form.querySelector("[role=alert]"), reply.text);
  } else if ((await call("/home/run")).status) {
    location.reload();
  } else {
    showMessage(form.querySelector("[role=alert]"), "Allow cookies for this site, and try again.");
  }
}

function signInByLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (!token) return false;
  history.replaceState(null, "", location.pathname);
  signIn({ token });
  return true;
}

document.addEventListener("submit", event => {
  event.preventDefault();
  if (event.target.id === "sign-in") signIn(new FormData(event.target));
  else submit(event.target, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  if ("upload" in target.dataset) uploadChosen(target);
  else if (target.dataset.fill) fillFromFile(target);
});

document.addEventListener("click", ({ target }) => {
  if (!("copy" in target.dataset)) return;
  const box = target.parentElement.querySelector("input");
  box.select();
  navigator.clipboard?.writeText(box.value).then(() => (target.textContent = "Copied"));
});

addEventListener("hashchange", signInByLink);
const storedPassword = localStorage.getItem(PREFECT_PASSWORD);
if (!signInByLink() && storedPassword && document.getElementById("sign-in")) {
  signIn({ password: atob(storedPassword) }, true);
}
document.querySelectorAll("[data-refresh]").forEach(activate);
