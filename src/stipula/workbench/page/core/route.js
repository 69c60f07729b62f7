// Keeps the user's place in the URL, as `#/view?workspace=…&server=…`.
import { withQuery } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./preact.js";

let hasMoved = false;
addEventListener("hashchange", () => {
  hasMoved = true;
});

function currentRoute() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

/** Writes a link to a view, in the open workspace unless it names another. */
export function href({ view, workspace = currentRoute().workspace, ...rest }) {
  return withQuery(`#/${view}`, { workspace, ...rest });
}

export const go = (route) => location.assign(href(route));

/** Goes there without leaving a step for the browser's Back button. */
export const redirect = (route) => location.replace(href(route));

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

/** Gives a ref for a heading that takes the focus when a link leads to it, as a new page would. */
export function useArrival() {
  const heading = useRef();
  useLayoutEffect(() => {
    if (hasMoved) heading.current?.focus();
    hasMoved = false;
  }, []);
  return heading;
}
