"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's annotations do not carry the element type through, so these names document it instead.
Grey = NDArray[Any]
"""A grey picture is height x width, of uint8."""

Colour = NDArray[Any]
"""A colour picture is height x width x 3, of uint8, in RGB order."""

Floats = NDArray[Any]
"""Floats may have any shape, and are float32 or float64."""

Indices = NDArray[np.intp]
