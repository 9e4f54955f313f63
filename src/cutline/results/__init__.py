"""The objects that users hold. They are immutable, and derive their values on first use."""
