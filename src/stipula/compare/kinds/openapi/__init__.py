"""Judges HTTP operations by what is on the wire, however the document spells it."""
