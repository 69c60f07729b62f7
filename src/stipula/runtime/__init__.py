"""What every server of ours stands on: addresses, hosting and the checking of calls."""
