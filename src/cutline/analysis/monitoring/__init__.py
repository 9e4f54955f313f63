"""A policy watched over time."""
