// Every page works without this script. It fetches the same pages that the links lead to,
// and shows part of each in place: a figure's trace in the panel, and a run as it goes on.
"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const address = () => location.pathname + location.search;
const home = address();

async function fetchPart(url, id, options) {
  const response = await fetch(url, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { part: page.getElementById(id), status: response.status, redirected: response.redirected };
}

// The trace panel

const panel = $("#panel");
const content = $("#panel-content");
let opener = null;
let latest = 0;

async function showTrace(url, turned) {
  const ticket = ++latest;
  if (!panel.open) {
    content.replaceChildren();
    // Where the panel covers the page, the page must not take the keyboard.
    if (matchMedia("(max-width: 1099px)").matches) panel.showModal();
    else panel.show();
  }
  content.setAttribute("aria-busy", "true");
  const { part } = await fetchPart(url, "trace").catch(() => ({}));
  if (ticket !== latest) return;
  // Signed out, or a fault: let the full page say so.
  if (!part) return location.reload();
  // A column that was sorted by stays in sight.
  const across = turned ? [...content.querySelectorAll("#records .scroll")].map((one) => one.scrollLeft) : [];
  content.replaceChildren(part);
  content.querySelectorAll("#records .scroll").forEach((one, n) => (one.scrollLeft = across[n] ?? 0));
  content.removeAttribute("aria-busy");
  if (!turned && url.endsWith("#originals") && $("#originals", content)) return goTo($("#originals", content));
  const section = turned && $(`#${turned.section}`, content);
  ((turned && $(`#${turned.id}`, content)) || content).focus({ preventScroll: true });
  if (section) section.scrollIntoView();
  else panel.scrollTop = 0;
}

function goTo(section) {
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function hideTrace() {
  latest++;
  panel.close();
  opener?.classList.remove("open");
  opener?.focus();
}

function closeTrace() {
  history.pushState(null, "", home);
  hideTrace();
}

if (panel) {
  document.addEventListener("click", (event) => {
    if (event.target.closest("#close") || (event.target === panel && panel.matches(":modal"))) {
      return closeTrace();
    }
    const link = event.target.closest("a[data-trace], #panel a[data-turn], #panel a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (link.matches("[href^='#']")) return goTo($(link.hash, content));
    if (!panel.contains(link)) {
      opener?.classList.remove("open");
      opener = link;
      opener.classList.add("open");
    }
    const url = link.getAttribute("href");
    history.pushState({ trace: true }, "", url);
    showTrace(url, link.matches("[data-turn]") && { id: link.id, section: link.closest("section").id });
  });
  panel.addEventListener("cancel", (event) => {
    event.preventDefault();
    closeTrace();
  });
}

addEventListener("popstate", (event) => {
  if (panel && event.state?.trace) showTrace(address());
  else if (address() !== home) location.reload();
  else if (panel?.open) hideTrace();
});

// A run, as it goes on

const edited = (box) => box.value !== box.defaultValue || box.matches("[data-unsent]");

// The form that is being typed in never leaves the page, so its text, caret and focus are untouched.
function redraw(run, next) {
  const focused = document.activeElement;
  for (const fold of run.querySelectorAll("details[id]")) {
    const same = $(`#${fold.id}`, next);
    if (same) same.open = fold.open;
  }
  const kept = [...run.querySelectorAll(":scope > [data-keep]")].filter((form) => {
    const boxes = [...form.querySelectorAll("textarea")];
    if ($(`#${form.id}`, next)) return true;
    if (!boxes.some(edited)) return false;
    const followUp = form.id === "steer" && $("#follow-up textarea", next);
    if (followUp) followUp.value = `${followUp.value}\n${boxes[0].value}`.trim();
    else $(".overtaken", form).classList.add("shown");
    return !followUp;
  });
  for (const old of [...run.childNodes]) if (!kept.includes(old)) old.remove();
  const question = $(".asking", next);
  let last = null;
  for (const fresh of [...next.children]) {
    const same = kept.find((form) => form.id === fresh.id);
    if (same) $(".overtaken", same)?.classList.remove("shown");
    else if (last) last.after(fresh);
    else run.prepend(fresh);
    last = same ?? fresh;
  }
  for (const key of Object.keys(run.dataset)) delete run.dataset[key];
  Object.assign(run.dataset, next.dataset);

  const twin = (old) => {
    if (old.id) return document.getElementById(old.id) ?? (old.id === "steer-text" ? $("#follow-up-text") : null);
    return old.hasAttribute("href") ? $(`[href="${CSS.escape(old.getAttribute("href"))}"]`, run) : null;
  };
  if (!focused.isConnected) twin(focused)?.focus({ preventScroll: true });
  if (opener && !opener.isConnected) opener = twin(opener);
  if (panel.open) opener?.classList.add("open");
  // It is in the page only if it is new.
  if (question?.parentNode === run) question.scrollIntoView({ block: "nearest" });
  offerFiles();
  $("#progress").textContent = run.dataset.status;
}

async function follow(run) {
  const [soonest, slowest, waiting] = [400, 3000, 20000];
  let pause = soonest;
  while (run.dataset.poll) {
    const waits = "waits" in run.dataset;
    await new Promise((resolve) => setTimeout(resolve, waits ? waiting : pause));
    if (waits && document.hidden) continue;
    const asked = fetchPart(home, "run", { headers: { "If-None-Match": run.dataset.poll } });
    const { part, status } = await asked.catch(() => ({ status: 503 }));
    if (part) redraw(run, part);
    else if (status !== 304 && status < 500) {
      // Signed out, or the run is gone. A reload says which, but would wipe a draft.
      if (![...run.querySelectorAll("textarea")].some(edited)) return location.reload();
    }
    pause = part ? soonest : Math.min(pause * 1.2, slowest);
  }
}

// Sent in place, so that the page keeps its scroll, folds and focus.
async function steer(form) {
  const box = $("textarea", form);
  if (box.readOnly) return;
  box.readOnly = true;
  const sent = fetchPart(home, "run", { method: "POST", body: new FormData(form) });
  const { part, redirected } = await sent.catch(() => ({}));
  box.readOnly = false;
  // Refused, or a fault: let the full page say so. A form that is sent twice leaves one message.
  if (!(part && redirected)) return form.submit();
  delete form.dataset.keep;
  redraw($("#run"), part);
  [...document.querySelectorAll("#run li.person")].pop()?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", (event) => {
  // A page of earlier steps would not show the message.
  if (event.target.id !== "steer" || home.includes("?")) return;
  event.preventDefault();
  steer(event.target);
});

if ($("#run")) follow($("#run"));

// Files, dropped on a form or chosen for it

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
const gathered = new WeakMap();

// A file input forgets its files when more are chosen, so they are gathered here.
function setFiles(input, files) {
  const transfer = new DataTransfer();
  for (const file of new Map(files.map((one) => [one.name, one])).values()) transfer.items.add(file);
  input.files = transfer.files;
  gathered.set(input, [...input.files]);
  // The server would turn the whole form away, and the question with it.
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  const over = input.files.length > Number(input.dataset.mostFiles) || bytes > Number(input.dataset.mostBytes);
  input.setCustomValidity(over ? "That is too much to send at once. Remove some files." : "");
  const chips = [...input.files].map((file) => {
    const [item, button, name] = ["li", "button", "span"].map((tag) => document.createElement(tag));
    name.textContent = file.name;
    Object.assign(button, { type: "button", ariaLabel: `Remove ${file.name}` });
    button.addEventListener("click", () => {
      setFiles(input, gathered.get(input).filter((one) => one !== file));
      input.focus();
    });
    item.appendChild(button).append(name);
    return item;
  });
  $(".chosen", input.form)?.replaceChildren(...chips);
}

function offerFiles() {
  for (const label of document.querySelectorAll(".attach:not(:has(+ .chosen))")) {
    label.after(Object.assign(document.createElement("ul"), { className: "chosen", ariaLive: "polite" }));
    const input = $("input", label);
    setFiles(input, [...input.files]);
    input.addEventListener("change", () => setFiles(input, [...gathered.get(input), ...input.files]));
  }
}

// The whole page takes the drop: a near miss would open the file in its place, and lose the question.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    const form = $("[data-drop]");
    if (!form || !carriesFiles(event)) return;
    event.preventDefault();
    form.classList.toggle("dropping", type === "dragover");
    if (type !== "drop") return;
    const input = $("[type=file]", form);
    setFiles(input, [...input.files, ...event.dataTransfer.files]);
    ($("textarea", form) ?? $("button", form)).focus();
  });
}

offerFiles();

// A preview's corrections: what is not yet saved stands out, as does the button that saves it.

$("#corrections")?.addEventListener("input", ({ target }) => {
  if ("was" in target.dataset) target.classList.toggle("changed", target.value !== target.dataset.was);
  if (target.form === $("#corrections")) $(".bar > [name=do]", target.closest("section")).classList.add("primary");
});

// A blueprint's form: the dates that each period stands for, as it is typed

let typed = 0;
$("[data-dates]")?.addEventListener("input", async ({ target, currentTarget: form }) => {
  if (!target.matches("[data-period]")) return;
  const ticket = ++typed;
  await new Promise((resolve) => setTimeout(resolve, 200));
  if (ticket !== typed) return;
  const periods = new URLSearchParams([...form.querySelectorAll("[data-period]")].map((box) => [box.name, box.value]));
  const dates = await fetch(`${form.dataset.dates}&${periods}`).then((reply) => reply.json()).catch(() => ({}));
  if (ticket !== typed) return;
  $(`#${target.id}_error`)?.remove();
  target.removeAttribute("aria-invalid");
  for (const shown of form.querySelectorAll("output.dates")) shown.value = dates[$(`#${shown.htmlFor}`).name] ?? "";
});

// A part that takes its source a while, such as a table's sample rows

for (const waiting of document.querySelectorAll("[data-load]")) {
  waiting.setAttribute("aria-busy", "true");
  fetchPart(waiting.dataset.load, waiting.id)
    .then(({ part }) => part && waiting.replaceWith(part))
    .catch(() => {})
    .finally(() => waiting.removeAttribute("aria-busy"));
}

// A menu closes as menus do

for (const type of ["click", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const chosen = type === "click" && target.closest("a");
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target) && !chosen;
  });
}
document.addEventListener("keydown", (event) => {
  const menu = event.target.closest(".menu[open]");
  if (event.key !== "Escape" || !menu) return;
  event.stopImmediatePropagation();
  menu.open = false;
  $("summary", menu).focus();
});

// The keyboard

function move(by) {
  const scope = $("#keys[open]") ?? (panel?.contains(document.activeElement) ? panel : $("main"));
  const stops = [...scope.querySelectorAll("[data-row], a.figure")].filter((stop) => stop.checkVisibility());
  const at = stops.indexOf(document.activeElement);
  stops[at < 0 ? 0 : at + by]?.focus();
}

document.addEventListener("keydown", (event) => {
  const keys = $("#keys");
  if (!keys || event.isComposing) return;
  const command = event.ctrlKey || event.metaKey;
  const typing = event.target.matches("input, textarea, select");

  if (event.key === "Escape" && panel?.open && !keys.open) closeTrace();
  else if (event.key === "Enter" && event.target.matches("#question, [data-enter]") && !event.shiftKey) {
    event.target.form.requestSubmit();
  } else if (event.key === "Enter" && command && event.target.matches("#sql-text:not([readonly])")) {
    event.target.form.requestSubmit();
  } else if (event.key === "k" && command) keys.showModal();
  else if (typing || command || event.altKey) return;
  else if (event.key === "?") keys.showModal();
  else if (event.key === "/") $("#question") ? $("#question").focus() : $(".brand").click();
  else if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});
