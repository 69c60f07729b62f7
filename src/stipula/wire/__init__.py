"""Turns an operation's JSON values into HTTP requests and responses, and reads them back."""
