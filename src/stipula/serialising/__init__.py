"""JSON values as HTTP carries them. Generated clients hold a copy, so this imports only Python."""
