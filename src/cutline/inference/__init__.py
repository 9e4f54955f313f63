"""How sure we are: intervals, one-sided bounds and tests."""
