"""Installs the model server, model and benchmark clients that `make test-live` runs."""
