"""From a table of features to scores, by a logistic regression that never scores a row that it saw."""
