"""The one shape that every source loads into."""
