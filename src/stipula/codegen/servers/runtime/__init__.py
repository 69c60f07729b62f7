"""What a generated service needs when it runs. Stipula copies what it uses beside it."""
