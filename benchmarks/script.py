"""The peer of the command: what a pandas and scikit-learn user would write for its default metrics."""

import sys

import pandas as pd
from sklearn import metrics

path, columns = sys.argv[1], ["label", "score"]
if path.endswith(".parquet"):
    frame = pd.read_parquet(path, columns=columns)
elif path.endswith(".jsonl"):
    frame = pd.read_json(path, lines=True)
elif path.endswith(".xlsx"):
    frame = pd.read_excel(path, usecols=columns)
else:
    frame = pd.read_csv(path, usecols=columns, sep="\t" if ".tsv" in path else ",")
truth, scores = frame["label"] == "spam", frame["score"]
flagged = scores >= 0.5
print(metrics.confusion_matrix(truth, flagged))
print("accuracy", metrics.accuracy_score(truth, flagged))
print("sensitivity", metrics.recall_score(truth, flagged))
print("specificity", metrics.recall_score(truth, flagged, pos_label=False))
print("precision", metrics.precision_score(truth, flagged))
print("f1", metrics.f1_score(truth, flagged))
print("mcc", metrics.matthews_corrcoef(truth, flagged))
print("roc_auc", metrics.roc_auc_score(truth, scores))
print("average_precision", metrics.average_precision_score(truth, scores))
