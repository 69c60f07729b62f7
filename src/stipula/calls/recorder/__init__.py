"""Standing between a client and a server, to write down each call and change none."""
