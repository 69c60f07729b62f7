"""Traces findings back to the decisions that their authors made."""
