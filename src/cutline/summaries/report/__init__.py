"""The parts that only a report has."""
