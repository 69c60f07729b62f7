"""TypeSpec as a source: compiled to a bundle, which is kept beside it until the sources change."""
