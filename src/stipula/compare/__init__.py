"""Two contracts in, a report out: what was edited, and what that means for existing clients."""
