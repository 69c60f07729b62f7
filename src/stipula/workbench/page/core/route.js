// Where the user is, kept in the URL as `#/view?workspace=…&server=…`.
import { queryOf } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./preact.js";

let hasMoved = false;
addEventListener("hashchange", () => (hasMoved = true));

export function currentRoute() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

/** A link to a view, in the open workspace unless it names another. */
export const href = ({ view, workspace = currentRoute().workspace, ...rest }) =>
  `#/${view}?${queryOf({ workspace, ...rest })}`;

export const go = (route) => location.assign(href(route));

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

/** A ref for a heading that takes the focus when a link leads to it, as a new page would. */
export function useArrival() {
  const heading = useRef();
  useLayoutEffect(() => {
    if (hasMoved) heading.current?.focus();
    hasMoved = false;
  }, []);
  return heading;
}
