// Follows an event stream of the service.
import { withQuery } from "./api.js";
import { parseJson } from "./json.js";
import { useLayoutEffect, useRef, useState } from "./preact.js";

const REOPEN_MS = 2000;

/**
 * Hands each event to `onEvent`, and tells whether the stream is broken. It is open only while
 * there is a `path`. A hidden tab lets go of it, since a browser opens only six at a time.
 */
export function useStream(path, { lastEventId, executionId }, onEvent) {
  const [isBroken, setBroken] = useState(false);
  const listener = useRef();
  listener.current = onEvent;
  useLayoutEffect(() => {
    if (!path) return undefined;
    let source;
    let timer;
    function close() {
      source?.close();
      clearTimeout(timer);
    }
    function reopen() {
      close();
      if (document.hidden) return;
      source = new EventSource(withQuery(path, { executionId, lastEventId }));
      source.onopen = () => setBroken(false);
      source.onmessage = (message) => {
        lastEventId = message.lastEventId;
        listener.current(parseJson(message.data));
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
  return isBroken;
}
