"""What vblur should give, by SciPy."""

from typing import Any, Sequence

import numpy as np
import numpy.typing as npt
from scipy.ndimage import gaussian_filter1d  # type: ignore[import]

rng = np.random.default_rng(1)
GRID = {"axes": ["x", "y", "z"], "origin": [1.0, -2.0, 0.5], "voxel": [0.25]}


def expected(data: npt.NDArray[Any], sigmas: Sequence[float]) -> npt.NDArray[Any]:
    """There is a sigma for each of the first axes."""
    result = data.astype("f8")
    for axis, sigma in enumerate(sigmas):
        options = {"mode": "constant", "radius": max(1, int(3 * sigma))}
        inside = gaussian_filter1d(np.ones_like(result), sigma, axis, **options)
        result = gaussian_filter1d(result, sigma, axis, **options) / inside
    return result


def close(got: npt.NDArray[Any], wanted: npt.NDArray[Any], tolerance: float = 1e-5) -> None:
    """Every element, relative to the largest."""
    assert got.shape == wanted.shape, (got.shape, wanted.shape)
    assert abs(got - wanted).max() <= tolerance * abs(wanted).max(), abs(got - wanted).max()
