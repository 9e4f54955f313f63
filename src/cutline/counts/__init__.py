"""From rows to counts: one sort for each class, and the four cells at any threshold."""
