"""Models under evaluation, alone, side by side and in groups. Every verdict is reached here."""
