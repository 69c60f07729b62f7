"""Takes live readings through NVIDIA's management library."""
