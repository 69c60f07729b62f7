"""The caller's side of a contract: recorded calls, and which of them a change hits."""
