"""What each kind of result says, as the plain data that renderers read."""
