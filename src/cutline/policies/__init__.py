"""Decision rules that leave the notebook. Loading and deciding need only NumPy."""
