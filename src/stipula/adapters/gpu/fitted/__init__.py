"""The classifier that `stipula gpu fit` learns from the telemetry of one fleet's own jobs."""
