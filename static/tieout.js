// Every page works without this script. It fetches the same pages that the links lead to,
// and shows part of each in place: a figure's trace in the panel, and a run as it goes on.
"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const address = () => location.pathname + location.search;
const home = address();

async function fetchPart(url, id) {
  const response = await fetch(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { part: page.getElementById(id), status: response.status };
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

async function follow(shown, pause = 400) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const { part, status } = await fetchPart(home, "run").catch(() => ({ status: 503 }));
  if (!part) return status < 500 ? location.reload() : follow(shown, 3000);
  const next = part.outerHTML;
  if (next === shown) return follow(shown, Math.min(pause * 1.2, 3000));

  for (const fold of document.querySelectorAll("#run details[open]")) {
    $(`#${fold.id}`, part)?.setAttribute("open", "");
  }
  const focused = document.activeElement.id;
  $("#run").replaceWith(part);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  $("#progress").textContent = part.dataset.status;
  if (part.matches("[data-poll]")) follow(next);
}

if ($("#run[data-poll]")) follow($("#run").outerHTML);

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
  else if (event.key === "Enter" && event.target.id === "question" && !event.shiftKey) {
    event.target.form.requestSubmit();
  } else if (event.key === "k" && command) keys.showModal();
  else if (typing || command || event.altKey) return;
  else if (event.key === "?") keys.showModal();
  else if (event.key === "/") $("#question") ? $("#question").focus() : $(".brand").click();
  else if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else return;
  event.preventDefault();
});
