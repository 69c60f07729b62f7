"""Tells whether a value fits a linked schema and, if it does not, where and why.

Generated packages carry a copy, so its imports are relative and reach only what is copied too.
"""
