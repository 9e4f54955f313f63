"""From inference to action: goals, thresholds, gates, sample sizes and costs."""
