// Preact with htm's templates. Its UMD files set these globals: its modules import each other
// by bare name, which takes an inline import map, and the content security policy allows none.
import htm from "../vendor/htm/htm.module.js";

export const { createContext, render } = globalThis.preact;
export const { useContext, useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } =
  globalThis.preactHooks;

/** Markup in which every interpolated string is text. */
export const html = htm.bind(globalThis.preact.h);

let lastId = 0;
export const newId = () => `id-${++lastId}`;
export const useId = () => useMemo(newId, []);
