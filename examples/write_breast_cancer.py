"""Write the Wisconsin diagnostic breast cancer table, which scikit-learn ships, as a CSV file."""

import csv
import sys
from pathlib import Path

from sklearn.datasets import load_breast_cancer

data = load_breast_cancer()
path = Path(sys.argv[1])
path.parent.mkdir(parents=True, exist_ok=True)
with path.open("w", newline="", encoding="utf-8") as file:
    writer = csv.writer(file)
    writer.writerow([*data.feature_names, "label"])
    writer.writerows([*row, data.target_names[label]] for row, label in zip(data.data, data.target, strict=True))
