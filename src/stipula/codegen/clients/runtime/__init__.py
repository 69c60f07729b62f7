"""What a generated client needs when it runs. Stipula copies what it uses beside it."""
