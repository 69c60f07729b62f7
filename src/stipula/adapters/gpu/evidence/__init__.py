"""The evidence that holds on any machine: what the processes do, and whether the GPU rests."""
