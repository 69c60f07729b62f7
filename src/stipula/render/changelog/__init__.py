"""Changelog pages for consumers. They depend on a history alone, never on the machine."""
