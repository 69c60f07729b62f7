"""Weighs the evidence that holds on any machine: what processes do, and whether a GPU rests."""
