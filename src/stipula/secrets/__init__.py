"""Finds credentials, and keeps them out of all that Stipula writes."""
