"""The prover. A schema becomes a formula, and a search finds a value for it or shows there is none.

`old` is a subset of `new` exactly when "old and not new" has no value, so one search gives both
the proofs and the witnesses.
"""
