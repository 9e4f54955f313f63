"""The report: one self-contained HTML page that a sponsor can read and explore."""
