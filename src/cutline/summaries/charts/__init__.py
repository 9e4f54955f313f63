"""Charts. Each is described once, as a figure, which Altair and the report then draw."""
