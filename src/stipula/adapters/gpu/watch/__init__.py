"""Follows GPUs over time, and reports when their class or their behaviour changes."""
