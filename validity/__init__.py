"""Seeded simulations on populations whose truth is known."""
