"""What every stage shares: the error type, the limits, wording, threads and progress."""
