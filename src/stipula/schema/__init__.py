"""JSON Schema itself: drafts, references, validators, proofs and values."""
