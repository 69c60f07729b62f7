"""What a change means for each kind of subject."""
