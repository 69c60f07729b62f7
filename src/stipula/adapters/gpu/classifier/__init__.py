"""From readings to a workload: fixed rules for idle, and a fitted score for the rest."""
