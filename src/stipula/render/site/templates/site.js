"use strict";

const MOST_RESULTS = 60;
// A sidebar with more subjects than this starts with only the page's own group open.
const FEW_SUBJECTS = 150;

// Some browsers refuse storage to pages opened from disk. The site then only forgets more.
function remembered(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`stipula-${key}`, value);
    return window[storage].getItem(`stipula-${key}`) ?? "";
  } catch {
    return value ?? "";
  }
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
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

function linkToSubject(subject, { root, path }) {
  // A long path wraps before a slash.
  const steps = subject.label.split(/(?=\/)/).flatMap((step) => [step, make("wbr")]);
  const link = make("a", { className: "subject", href: root + subject.path }, make("span", {}, ...steps));
  if (subject.method) {
    const method = make("span", { className: "method" }, subject.method);
    method.dataset.method = subject.method;
    link.prepend(method, " ");
  }
  if (subject.path === path) link.setAttribute("aria-current", "page");
  return link;
}

function buildGroup(group, place) {
  const subjects = group.subjects.map((number) => CONTENTS.subjects[number]);
  const fold = make("details", {}, make("summary", {}, group.title));
  const fill = () => {
    if (fold.open && fold.children.length === 1) fold.append(...subjects.map((one) => linkToSubject(one, place)));
  };
  fold.open = CONTENTS.subjects.length <= FEW_SUBJECTS || subjects.some(({ path }) => path === place.path);
  fold.addEventListener("toggle", fill);
  fill();
  return fold;
}

function buildContents(nav, place) {
  for (const { name, folder, hasChangelog, groups } of CONTENTS.contracts) {
    const heading = make("p", { className: "contract" }, make("a", { href: `${place.root}index.html#of-${folder}` }, name));
    if (hasChangelog) heading.append(make("a", { href: `${place.root}${folder}/index.html` }, "Changelog"));
    nav.append(heading, ...groups.map((group) => buildGroup(group, place)));
  }
  nav.scrollTop = (nav.querySelector("[aria-current]")?.offsetTop ?? 0) - nav.clientHeight / 2;
}

// The index is large, so it is loaded only for a reader who searches.
function loadSearch(root) {
  return new Promise((resolve, reject) => {
    const onload = () => resolve(new Search(SEARCH_INDEX));
    document.head.append(make("script", { src: `${root}search-index.js`, onload, onerror: reject }));
  });
}

function linkToResult({ number, field }, place) {
  const link = linkToSubject(CONTENTS.subjects[number], place);
  if (field.length) {
    link.hash = `field=${field.map((name) => encodeURIComponent(name.toWellFormed())).join("/")}`;
    link.lastChild.append(make("code", { className: "found" }, field.join(".")));
  }
  return link;
}

function setUpSearch(place) {
  const [input, status, results, contents] = ["search", "matches", "results", "contents"]
    .map((id) => document.getElementById(id));
  // Sites that share an origin share its storage too.
  const key = `search ${new URL(place.root || ".", location.href).pathname}`;
  let loading;
  const load = () => (loading ??= loadSearch(place.root));
  const show = async () => {
    const query = remembered("sessionStorage", key, input.value).trim();
    const found = query ? (await load()).find(query) : [];
    if (query !== input.value.trim()) return;
    results.replaceChildren(...found.slice(0, MOST_RESULTS).map((result) => linkToResult(result, place)));
    results.hidden = !query;
    contents.hidden = Boolean(query);
    const cut = found.length > MOST_RESULTS ? `; these are the best ${MOST_RESULTS}` : "";
    status.textContent = query ? `${found.length} of ${CONTENTS.subjects.length} match${cut}` : "";
  };
  input.hidden = false;
  input.value = remembered("sessionStorage", key);
  input.addEventListener("focus", load);
  input.addEventListener("input", show);
  input.addEventListener("keydown", async ({ key: pressed }) => {
    if (pressed !== "Enter" && pressed !== "ArrowDown") return;
    await show();
    if (pressed === "Enter") results.firstChild?.click();
    else results.firstChild?.focus();
  });
  results.addEventListener("keydown", (event) => {
    const { nextSibling, previousSibling } = event.target;
    const next = { ArrowDown: nextSibling, ArrowUp: previousSibling ?? input }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input[type=search], select")) {
      event.preventDefault();
      input.select();
    }
  });
  show();
}

function pathOfRow(row) {
  const path = [];
  for (let step = row; step; step = step.parentElement.closest(".fields > li")) {
    if (step.firstChild.matches(".name")) path.unshift(step.firstChild.textContent);
  }
  return path;
}

// A field that is too deep for its place stands in a definition at the end, or on another page.
function findField(path) {
  const rows = [...document.querySelectorAll(".fields .name")].map((name) => name.parentElement);
  const named = (name) => rows.filter((row) => row.firstChild.textContent === name);
  const at = (steps) => named(steps.at(-1)).find((row) => pathOfRow(row).join("/") === steps.join("/"));
  const found = at(path) ?? named(path.at(-1)).find((row) => row.closest(".definition"));
  return found ?? path.map((_, end) => at(path.slice(0, end + 1))).findLast(Boolean);
}

function revealTarget() {
  const anchor = location.hash.slice(1);
  let target = document.getElementById(anchor);
  if (anchor.startsWith("field=")) {
    document.querySelector(".sought")?.classList.remove("sought");
    target = findField(anchor.slice("field=".length).split("/").map(decodeURIComponent));
    target?.classList.add("sought");
  }
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target?.scrollIntoView();
}

function addCopyButtons() {
  if (!navigator.clipboard) return;
  for (const sample of document.querySelectorAll(".sample > pre")) {
    const button = make("button", { type: "button", className: "copy" }, "Copy");
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(sample.textContent);
      button.textContent = "Copied";
    });
    button.addEventListener("blur", () => { button.textContent = "Copy"; });
    sample.before(button);
  }
}

function addUnfoldButtons() {
  for (const list of document.querySelectorAll(".pair > div > .fields:has(details:not([open]))")) {
    const button = make("button", { type: "button", className: "unfold" }, "Show all nested fields");
    button.addEventListener("click", () => {
      const opens = Boolean(list.querySelector("details:not([open])"));
      for (const fold of list.querySelectorAll("details")) fold.open = opens;
      button.textContent = `${opens ? "Hide" : "Show"} all nested fields`;
    });
    list.before(button);
  }
}

// This comes before the first paint, so that a dark page never flashes white.
document.documentElement.dataset.theme = remembered("localStorage", "theme");

addEventListener("hashchange", revealTarget);
addEventListener("DOMContentLoaded", () => {
  const place = document.getElementById("sidebar").dataset;
  setUpTheme(document.getElementById("theme"));
  buildContents(document.getElementById("contents"), place);
  setUpSearch(place);
  addCopyButtons();
  addUnfoldButtons();
  revealTarget();
});
