"""What generated models need when they run. Stipula copies this package beside them.

A value is checked against the source schema once where it enters (`validator`), and once where it
leaves (`dumping`). Nested classes do not check it again.
"""
