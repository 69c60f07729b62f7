"""Small tools built on the generated models."""
