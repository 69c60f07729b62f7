"""What generated packages need when they run. Stipula copies this package beside them.

A value is checked once, where it enters, against the source schema (`validator`). It is then built
into objects by core schemas that check nothing more (`building`).
"""
