"""Nuclei in a DNA image by threshold and seeded watershed, as CellProfiler's IdentifyPrimaryObjects does."""

import numpy as np
from scipy import ndimage
from skimage.feature import peak_local_max
from skimage.filters import threshold_otsu
from skimage.segmentation import watershed

# Objects outside this range of a typical nucleus's area are debris or artefacts.
SMALLEST, LARGEST = 0.15, 5.0
# Otsu's method splits even an empty field, so a threshold must stand this many SDs above the background.
CONTRAST = 5.0


def typical_diameter(dna: np.ndarray) -> float:
    """The median diameter of the bright objects, or NaN if there are none."""
    areas = np.bincount(ndimage.label(_foreground(dna))[0].ravel())[1:]
    if not (areas >= 12).any():
        return np.nan
    # Specks can outnumber nuclei, and one artefact can outweigh them; weighting by diameter resists both.
    diameters = 2 * np.sqrt(areas[areas >= 12] / np.pi)
    return float(np.quantile(diameters, 0.5, weights=diameters, method="inverted_cdf"))


def find_nuclei(dna: np.ndarray, diameter: float) -> np.ndarray:
    """The x and y of each nucleus's centre, top first. Nuclei that the image's border cuts are left out."""
    area = np.pi * diameter**2 / 4
    foreground = ndimage.binary_fill_holes(_foreground(dna))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(foreground), diameter / 20)
    # Splitting an artefact would make nucleus-sized pieces of it; it is far thicker than any clump of nuclei.
    objects = ndimage.label(foreground)[0]
    foreground &= ~np.isin(objects, objects[depth > np.sqrt(LARGEST) * diameter / 2])
    depth *= foreground
    peaks = peak_local_max(depth, max(2, round(diameter / 3)), threshold_abs=0.5, exclude_border=False)
    seeds = np.zeros(dna.shape, np.int32)
    seeds[tuple(peaks.T)] = np.arange(len(peaks)) + 1
    nuclei = watershed(-depth, seeds, mask=foreground)
    y, x = np.nonzero(nuclei)
    sizes, sum_x, sum_y = (np.bincount(nuclei[y, x], weights, len(peaks) + 1) for weights in (None, x, y))
    kept = (sizes >= SMALLEST * area) & (sizes <= LARGEST * area)
    kept[np.concatenate([nuclei[0], nuclei[-1], nuclei[:, 0], nuclei[:, -1]])] = False
    centres = np.column_stack([sum_x[kept], sum_y[kept]]) / sizes[kept, None]
    return centres[np.lexsort(centres.T)]


def _foreground(dna: np.ndarray) -> np.ndarray:
    smooth = ndimage.gaussian_filter(dna, 1.3)
    # Square roots keep a few very bright objects from pulling the threshold above the dim nuclei.
    roots = np.sqrt(smooth - smooth.min())
    bright = roots > threshold_otsu(roots)
    if bright.any() and not bright.all():
        background = dna[~bright]
        if np.median(dna[bright]) - np.median(background) > CONTRAST * background.std():
            return bright
    return np.zeros_like(bright)
