"""Watches other people's servers: it keeps each version of them, and judges each change."""
