"""Finding credentials, and keeping them out of all that Stipula writes."""
