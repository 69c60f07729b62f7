"""Tests that a running HTTP service keeps its contract. `service.ServiceProbe` is the way in."""
