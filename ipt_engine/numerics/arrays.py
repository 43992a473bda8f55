"""Names for the array types that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]
# A NumPy array, a SciPy sparse matrix or a DataFrame: whatever scikit-learn takes as X.
type Matrix = Any
# A scikit-learn or imbalanced-learn object. Those libraries publish no types.
type Estimator = Any
