// Hooks that hold what the service has said. A component that uses one is keyed by what it loads.
import { get } from "./api.js";
import { useLayoutEffect, useRef, useState } from "./preact.js";

const RETRY_MS = 3000;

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
    const settle = (change, delay) => {
      if (!isCurrent) return;
      setState((last) => ({ value: last.value, ...change }));
      if (delay) timer = setTimeout(reload, delay);
    };
    load().then(
      (value) => settle({ value }, pollMs?.(value)),
      (error) => settle({ error }, pollMs && !(error.status < 500) && RETRY_MS),
    );
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [attempt, ...after]);
  return { ...state, reload };
}

/** Like `useLoad`, for a list whose value is `{items, more}`; `more` adds a page, if there is one. */
export function usePages(path, key, { after = [], pollMs } = {}) {
  const [count, setCount] = useState(1);
  const load = async () => {
    const items = [];
    let cursor;
    for (let read = 0; read === 0 || (cursor && read < count); read++) {
      const page = await get(path, { limit: 50, cursor });
      items.push(...page[key]);
      cursor = page.nextCursor;
    }
    return { items, more: cursor && (() => setCount(count + 1)) };
  };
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
