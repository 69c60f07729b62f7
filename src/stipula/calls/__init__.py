"""Records the calls that clients make, judges a change by them, and answers them in a mock."""
