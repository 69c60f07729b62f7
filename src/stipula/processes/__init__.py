"""Supervised children: nothing that they start outlives them, or us. For the adapters only."""
