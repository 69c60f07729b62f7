"""The calls that clients make: recording them, judging a change by them, and answering them."""
