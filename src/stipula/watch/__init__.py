"""Other people's servers over time: each version kept, each change judged."""
