"""Example calls and replies: their values, and the `curl` and Python lines that send them."""
