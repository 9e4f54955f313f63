"""From evidence to action: goals, thresholds, gates, sample sizes and costs."""
