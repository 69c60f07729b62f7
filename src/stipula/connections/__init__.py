"""Running servers: how to reach one, and the secrets that it needs."""
