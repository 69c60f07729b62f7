"use strict";

// Some browsers refuse storage to pages opened from disk. The site then only forgets more.
function remembered(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`stipula-${key}`, value);
    return window[storage].getItem(`stipula-${key}`) ?? "";
  } catch {
    return value ?? "";
  }
}

function setUpTheme(button) {
  const page = document.documentElement;
  button.hidden = false;
  button.addEventListener("click", () => {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (page.dataset.theme || preferred) === "dark" ? "light" : "dark";
    page.dataset.theme = remembered("localStorage", "theme", other);
  });
}

function buildContents(nav, { root, path }) {
  const link = (entry, className) => {
    const anchor = document.createElement("a");
    Object.assign(anchor, { className, href: root + entry.path, title: entry.name });
    // A long path wraps before a slash.
    anchor.append(...entry.name.split(/(?=\/)/).flatMap((step) => [step, document.createElement("wbr")]));
    if (entry.path === path) anchor.setAttribute("aria-current", "page");
    return anchor;
  };
  for (const contract of CONTENTS) {
    const group = nav.appendChild(document.createElement("div"));
    group.className = "listing";
    group.append(link(contract, "contract"));
    for (const subject of contract.subjects) group.append(link(subject, "subject"));
  }
}

function setUpFilter(input, status, root) {
  const subjects = CONTENTS.flatMap((contract) => contract.subjects);
  const apply = () => {
    const terms = remembered("sessionStorage", "filter", input.value).toLowerCase().match(/\S+/g) ?? [];
    const matching = subjects.filter(({ words }) => terms.every((term) => words.includes(term)));
    const shown = new Set(matching.map(({ path }) => root + path));
    for (const link of document.querySelectorAll(".subject, .tile")) {
      link.hidden = !shown.has(link.getAttribute("href"));
    }
    for (const listing of document.querySelectorAll(".listing")) {
      listing.hidden = !listing.querySelector(":is(.subject, .tile):not([hidden])");
    }
    status.textContent = terms.length ? `${matching.length} of ${subjects.length} match` : "";
  };
  input.hidden = false;
  input.value = remembered("sessionStorage", "filter");
  input.addEventListener("input", apply);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") document.querySelector(".subject:not([hidden])")?.click();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.select();
    }
  });
  apply();
}

function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  target?.closest("details")?.setAttribute("open", "");
  target?.scrollIntoView();
}

// Before the first paint, so that a dark page never flashes white.
document.documentElement.dataset.theme = remembered("localStorage", "theme");

addEventListener("hashchange", revealTarget);
addEventListener("DOMContentLoaded", () => {
  const [sidebar, nav, input, status, theme] = ["sidebar", "contents", "filter", "matches", "theme"]
    .map((id) => document.getElementById(id));
  setUpTheme(theme);
  buildContents(nav, sidebar.dataset);
  setUpFilter(input, status, sidebar.dataset.root);
  nav.scrollTop = (nav.querySelector("[aria-current]")?.offsetTop ?? 0) - nav.clientHeight / 2;
  revealTarget();
});
