"""Holds the classifier that `stipula gpu fit` learns from one fleet's own jobs."""
