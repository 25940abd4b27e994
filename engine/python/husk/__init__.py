"""husk."""
