// Follows an event stream of the service.
import { queryOf } from "./api.js";
import { parseJson } from "./json.js";
import { useLayoutEffect, useState } from "./preact.js";

const REOPEN_MS = 2000;

/**
 * Gives `{events, isBroken}`: the last `most` events, oldest first. A null path ends the stream.
 * A hidden tab lets go of it, since a browser has only six connections to a host.
 */
export function useStream(path, { most, executionId }) {
  const [events, setEvents] = useState([]);
  const [isBroken, setBroken] = useState(false);
  useLayoutEffect(() => {
    if (!path) return;
    let lastEventId = executionId ? undefined : -most;
    let source, timer;
    function close() {
      source?.close();
      clearTimeout(timer);
    }
    function reopen() {
      close();
      if (document.hidden) return;
      source = new EventSource(`${path}?${queryOf({ executionId, lastEventId })}`);
      source.onopen = () => setBroken(false);
      source.onmessage = (message) => {
        lastEventId = message.lastEventId;
        setEvents((earlier) => [...earlier, parseJson(message.data)].slice(-most));
      };
      // The browser's own retries end for good at the first reply that is no stream.
      source.onerror = () => {
        close();
        setBroken(true);
        timer = setTimeout(reopen, REOPEN_MS);
      };
    }
    reopen();
    document.addEventListener("visibilitychange", reopen);
    return () => {
      close();
      document.removeEventListener("visibilitychange", reopen);
    };
  }, [path]);
  return { events, isBroken };
}
