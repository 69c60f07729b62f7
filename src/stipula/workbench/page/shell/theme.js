// The page follows the system's light or dark mode, unless the user asks for the other.
import { html, useState } from "../core/preact.js";

const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
root.dataset.theme = localStorage.getItem("theme") ?? "";

export function ThemeSwitch() {
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const [isPressed, setPressed] = useState(isDark);
  system.onchange = () => setPressed(isDark());
  function toggle() {
    const wantsDark = !isDark();
    root.dataset.theme = wantsDark === system.matches ? "" : wantsDark ? "dark" : "light";
    localStorage.setItem("theme", root.dataset.theme);
    setPressed(wantsDark);
  }
  return html`<button
    class="theme"
    aria-label="Dark mode"
    title="Dark mode"
    aria-pressed=${isPressed}
    onClick=${toggle}
  />`;
}
