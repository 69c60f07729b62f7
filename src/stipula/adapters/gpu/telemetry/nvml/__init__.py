"""Live readings, through NVIDIA's management library."""
