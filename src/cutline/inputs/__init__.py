"""From what users pass to validated rows. Everything after this stage takes clean arrays."""
