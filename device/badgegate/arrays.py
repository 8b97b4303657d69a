"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's annotations do not carry the element type through, so these names document it instead.
Grey = NDArray[Any]
"""Height x width, uint8."""

Colour = NDArray[Any]
"""Height x width x 3, uint8, in RGB order."""

Floats = NDArray[Any]
"""Any shape, float32 or float64."""

Indices = NDArray[np.intp]
