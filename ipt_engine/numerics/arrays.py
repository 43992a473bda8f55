"""Names for the array types that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
# A NumPy array, a SciPy sparse matrix or a DataFrame: whatever scikit-learn takes as X.
Matrix: TypeAlias = Any
# A scikit-learn or imbalanced-learn object. Those libraries publish no types.
Estimator: TypeAlias = Any
