// Every page works without this script. It adds live updates, copying and confirmation.
"use strict";

const interval = 1500;

function reveal(within) {
  within.querySelectorAll("[data-copy], [data-back]").forEach((button) => (button.hidden = false));
  // The newest releases are at the right.
  within.querySelectorAll("[data-from-end]").forEach((box) => (box.scrollLeft = box.scrollWidth));
}

// What the server last sent for each live region. The page itself cannot say, as the user changes it.
const sent = new Map([...document.querySelectorAll("[data-live]")].map((region) => [region.id, region.innerHTML]));

function isInUse(region) {
  const selection = getSelection();
  return (
    region.querySelector(".menu[open], input:focus, select:focus") ||
    (!selection.isCollapsed && region.contains(selection.anchorNode))
  );
}

function replace(region, fresh) {
  const focusable = () => [...region.querySelectorAll("a, button, summary, [tabindex]")];
  const focused = region.contains(document.activeElement) && document.activeElement;
  for (const details of fresh.querySelectorAll("details[id]")) {
    const current = document.getElementById(details.id);
    if (current?.dataset.chosen) Object.assign(details, { open: current.open }).dataset.chosen = "yes";
  }
  region.replaceChildren(...fresh.childNodes);
  // Focus goes only to the same control, never to another that took its place.
  if (focused) focusable().find((next) => next.tagName === focused.tagName && next.textContent === focused.textContent)?.focus({ preventScroll: true });
  reveal(region);
}

async function refresh() {
  if (!document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    if (response?.redirected) return location.reload(); // The session has ended.
    document.getElementById("offline").hidden = Boolean(response?.ok);
    const page = new DOMParser().parseFromString(response?.ok ? await response.text().catch(() => "") : "", "text/html");
    for (const [id, html] of sent) {
      const [region, fresh] = [document.getElementById(id), page.getElementById(id)];
      if (fresh && fresh.innerHTML !== html && !isInUse(region)) {
        sent.set(id, fresh.innerHTML);
        replace(region, fresh);
      }
    }
  }
  setTimeout(refresh, interval);
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // The clipboard needs HTTPS.
    source.hidden = false;
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: press Ctrl-C";
  }
  setTimeout(() => (button.textContent = label), 2000);
}

const closeMenus = (except) => document.querySelectorAll(".menu[open]").forEach((menu) => (menu.open = menu.contains(except)));

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-back]")) history.back();
  if (target.matches("details:not(.menu) > summary")) target.parentElement.dataset.chosen = "yes";
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));
document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

reveal(document);
if (sent.size > 0) setTimeout(refresh, interval);
