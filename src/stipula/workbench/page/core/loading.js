// Hooks that hold what the service has said. A component that uses one is keyed by what it loads.
import { get } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./preact.js";

const RETRY_MS = 3000;
const TYPING_MS = 250;
const PAGE_SIZE = 50;

/**
 * Gives `{value, error, reload}`. The last value stays while the next one loads, which happens when
 * something in `after` changes, and `pollMs(value)` later if that is a number.
 */
export function useLoad(load, { after = [], pollMs } = {}) {
  const [state, setState] = useState({});
  const [attempt, setAttempt] = useState(0);
  const reload = () => setAttempt((count) => count + 1);
  useLayoutEffect(() => {
    let isCurrent = true;
    let timer;
    function succeed(value) {
      if (!isCurrent) return;
      setState({ value });
      const delay = pollMs?.(value);
      if (delay) timer = setTimeout(reload, delay);
    }
    function fail(error) {
      if (!isCurrent) return;
      setState((last) => ({ value: last.value, error }));
      const isRefused = error.status >= 400 && error.status < 500;
      if (pollMs && !isRefused) timer = setTimeout(reload, RETRY_MS);
    }
    load().then(succeed, fail);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [attempt, ...after]);
  return { ...state, reload };
}

/** Like `useLoad`, for a list. Its value is `{items, more}`, and `more` adds the next page. */
export function usePages(path, key, { after = [], pollMs } = {}) {
  const [count, setCount] = useState(1);
  async function load() {
    const items = [];
    let cursor;
    for (let read = 0; read < count; read++) {
      const page = await get(path, { limit: PAGE_SIZE, cursor });
      items.push(...page[key]);
      cursor = page.nextCursor;
      if (!cursor) return { items };
    }
    return { items, more: () => setCount(count + 1) };
  }
  return useLoad(load, { after: [count, ...after], pollMs });
}

/** Gives `{run, isBusy, error}`. `run(work)` does nothing while earlier work is under way. */
export function useAction() {
  const [state, setState] = useState({ isBusy: false });
  const isRunning = useRef(false);
  async function run(work) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await work();
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error });
    }
    isRunning.current = false;
  }
  return { ...state, run };
}

/** Gives a text once the user has stopped typing it. */
export function useSettled(text) {
  const [settled, setSettled] = useState(text);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
