"""Results as text, HTML, files and charts. Views read results and compute no statistic."""
