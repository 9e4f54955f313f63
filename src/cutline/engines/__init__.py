"""Where the counting happens: in memory, in batches on one machine, or on Spark."""
