"""Retrospective illumination correction (Singh et al. 2014): a plate's mean image, median-filtered."""

import numpy as np
from PIL import Image
from scipy.ndimage import median_filter

# Illumination is smooth, so it is estimated on thumbnails.
SIDE = 96
WINDOW = 15
# The mean of fewer fields shows their cells more than the lamp, and dividing by it would erase the cells.
FEWEST_FIELDS = 20


def thumbnails(images: np.ndarray) -> np.ndarray:
    return _resized(images, (SIDE, SIDE), Image.Resampling.BOX)


def illumination_functions(mean_thumbnails: np.ndarray, n_fields: int) -> np.ndarray:
    """Stains x SIDE x SIDE with mean 1; all ones where there are too few fields or a stain is black."""
    functions = np.ones_like(mean_thumbnails, np.float32)
    for function, mean in zip(functions, mean_thumbnails, strict=True):
        smooth = median_filter(mean, WINDOW, mode="nearest")
        if n_fields >= FEWEST_FIELDS and smooth.mean() > 0:
            # The floor keeps a corner that is never lit from being multiplied without limit.
            function[:] = (smooth / smooth.mean()).clip(0.1)
    return functions


def correct_illumination(images: np.ndarray, functions: np.ndarray) -> np.ndarray:
    return images / _resized(functions, images.shape[1:], Image.Resampling.BILINEAR)


def _resized(images: np.ndarray, shape: tuple[int, ...], how: Image.Resampling) -> np.ndarray:
    return np.stack(
        [np.asarray(Image.fromarray(image).resize((shape[1], shape[0]), how)) for image in images]
    )
