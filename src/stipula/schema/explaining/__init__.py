"""Whether a value fits a linked schema and, if not, where and why.

Generated packages carry a copy, so this package imports nothing else of Stipula.
"""
