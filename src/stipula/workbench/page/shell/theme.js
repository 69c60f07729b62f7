// The page follows the system's light or dark mode, unless the user asks for the other.
import { html, useState } from "../core/preact.js";

const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
root.dataset.theme = localStorage.getItem("theme") ?? "";

function isDark() {
  if (root.dataset.theme) return root.dataset.theme === "dark";
  return system.matches;
}

function chooseTheme(wantsDark) {
  if (wantsDark === system.matches) return "";
  return wantsDark ? "dark" : "light";
}

export function ThemeSwitch() {
  const [isPressed, setPressed] = useState(isDark);
  system.onchange = () => setPressed(isDark());
  function toggle() {
    root.dataset.theme = chooseTheme(!isDark());
    localStorage.setItem("theme", root.dataset.theme);
    setPressed(isDark());
  }
  return html`<button
    class="theme"
    aria-label="Dark mode"
    title="Dark mode"
    aria-pressed=${isPressed}
    onClick=${toggle}
  />`;
}
