"""Each client's own way of saying that a server is switched off or refused."""
