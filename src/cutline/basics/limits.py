"""Sizes past which input is refused, each well above what real work brings."""

CLASSES = 5_000
GROUPS = 20_000
MODELS = 100
FEATURES = 1_000
# Of a gains table.
PARTS = 1_000
PERIODS = 20_000
PERIODS_BY_GROUPS = 200_000
# Of a column of times: about a century.
HOURS = 1_000_000
GOAL_CHARACTERS = 2_000
LINE_BYTES = 16 * 2**20
POLICY_BYTES = 64 * 2**20
DISTINCT_PREDICTIONS = 200_000
# Of many labels: the different lists in a column, and the cells of a sparse matrix, which is made dense.
LABEL_LISTS = 2_000_000
DENSE_CELLS = 2_000_000_000
CURVE_POINTS_BEYOND_MEMORY = 100_000
ROWS_TO_LABEL = 10_000_000
# Of all rows or cells together. Floats count exactly up to 9e15.
CASES = 10**15
