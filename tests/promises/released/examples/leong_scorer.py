"""Leong's genetic feature selection, with his score: +1 for a true positive and -1 for a false one.

It suits a task such as picking stocks, where only acting on a prediction wins or loses anything.
The table is synthetic: 4 useful columns, then 8 of noise.
"""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import make_scorer

from recommender import search


def net_hits(y_true, y_predicted):
    picked = np.asarray(y_predicted) == 1
    right = np.asarray(y_true)[picked] == 1
    return int(right.sum() - (~right).sum())


X, y = make_classification(400, 12, n_informative=4, n_redundant=0, shuffle=False, random_state=0)
result = search(
    X, y, model="knn", scoring=make_scorer(net_hits), methods=["drop"], time_budget=None, max_evaluations=40
)
print(result)
