"""Image stacks as grey rows, and their lighting."""

import numpy as np
from PIL import Image

from pylda import _core
from pylda._inputs.containers import as_rows
from pylda._inputs.conversion import convert_tensor, require_collected
from pylda._inputs.images import LUMA, grey_pixels
from pylda._inputs.rows import ArrayRows, LazyRows, Rows, as_array
from pylda._model.linear_map import LinearMap
from pylda._runtime.arrays import Array, MatrixLike
from pylda._runtime.memory import stack

#: Height and width.
type Shape = tuple[int, int]

LIGHTINGS = ("log", "standard", "unit", None)

#: Gabor features need far fewer. This many, about 180 × 180, still make clear figures.
MOST_USEFUL_PIXELS = 1 << 15


def as_grey_rows(images: MatrixLike) -> tuple[Rows, Shape | None]:
    """A row per image, and the images' height and width unless they came flat."""
    require_collected(images, "X")
    images = (
        _stacked(images) if isinstance(images, list | tuple) and images else convert_tensor(images)
    )
    shape: tuple[int, ...] = getattr(images, "shape", ())
    if len(shape) < 3:
        return as_rows(images), None
    is_channels_first = len(shape) == 4 and shape[1] in LUMA and shape[3] not in LUMA
    n, height, width, *channels = (shape[0], *shape[2:], shape[1]) if is_channels_first else shape
    if len(shape) > 4 or (channels and channels[0] not in LUMA) or 0 in shape:
        raise ValueError(
            "Images must have shape (n, h, w), (n, h, w, channels), (n, channels, h, w) or "
            f"(n, pixels), not {shape}."
        )
    size = height * width
    if not channels and isinstance(images, np.ndarray):
        return as_rows(images.reshape(n, size)), (height, width)
    luma = np.array([LUMA[channels[0] if channels else 1]])
    to_grey = LinearMap(0 * luma[0], luma)

    def read(rows: slice) -> Array:
        block = as_array(images[rows], rows.start)
        pixels = (np.moveaxis(block, 1, 3) if is_channels_first else block).reshape(-1, luma.size)
        return to_grey(ArrayRows(pixels)).astype(np.float32, copy=False).reshape(-1, size)

    return LazyRows(read, (n, size), np.dtype(np.float32)), (height, width)


def is_picture(item: MatrixLike) -> bool:
    """Whether an item of a list is an image rather than a flat row."""
    return isinstance(item, Image.Image) or np.ndim(convert_tensor(item)) > 1


def pixels_of(image: MatrixLike, number: int) -> MatrixLike:
    """An item of a list, and its place there."""
    if image is None:
        raise ValueError(f"Image {number} is None, as cv2.imread gives for a file it cannot read.")
    return grey_pixels(image) if isinstance(image, Image.Image) else convert_tensor(image)


def _stacked(images: list[MatrixLike] | tuple[MatrixLike, ...]) -> Array:
    pixels = [pixels_of(image, number) for number, image in enumerate(images)]
    for number, image in enumerate(pixels):
        if np.shape(image) != np.shape(pixels[0]):
            raise ValueError(
                f"Image {number} has shape {np.shape(image)} but image 0 has "
                f"{np.shape(pixels[0])}. Resize them to one size."
            )
    return np.asarray(pixels)


def own_copy(pictures: Rows) -> Array:
    """One that nobody else can change, as they could a mapped file. A large one lies on disk."""
    n, size = pictures.shape
    step = max(1, (1 << 22) // size)
    return stack(pictures.read(slice(first, first + step)) for first in range(0, n, step))


def with_lighting(images: Rows, lighting: str | None) -> Rows:
    """The rows with their lighting normalised, a block at a time as they are read."""
    if lighting is None:
        return images
    if images.shape[1] == 1:
        raise ValueError("An image of one pixel (n_features=1) has no lighting to normalise.")
    method = getattr(_core.Lighting, lighting)

    def read(rows: slice) -> Array:
        return _core.normalise_lighting(images.read(rows), rows.start, method)

    return LazyRows(read, images.shape, np.dtype(np.float32))
