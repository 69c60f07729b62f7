// Holds what the service remembers of a workspace between visits.
import { send } from "./api.js";
import { createContext, useState } from "./preact.js";

/** Its value is `[preferences, remember]`. */
export const Preferences = createContext();

export function usePreferences(workspace, stored) {
  const [preferences, setPreferences] = useState(stored);
  function remember(change) {
    setPreferences((last) => ({ ...last, ...change }));
    // A preference that is not stored is no reason to interrupt anyone.
    send("PUT", `${workspace}/preferences`, change).catch(console.warn);
  }
  return [preferences, remember];
}
