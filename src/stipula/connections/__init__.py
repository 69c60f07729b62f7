"""Connects to running servers, and keeps the secrets that they need out of sight."""
