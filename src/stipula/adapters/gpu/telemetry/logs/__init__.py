"""The formats of saved logs, and the work that they share."""
