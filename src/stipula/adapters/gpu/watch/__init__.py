"""Follows GPUs over time: changes of class, and work that was not expected."""
