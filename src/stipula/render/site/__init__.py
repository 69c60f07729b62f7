"""A static site that documents contracts. It needs no server and no network."""
