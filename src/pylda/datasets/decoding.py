"""Decodes photographs into rows of one size, depth and number of channels."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from pylda._inputs.images import color_pixels, grey_pixels
from pylda._runtime.arrays import Array
from pylda._runtime.mapping import map_in_threads
from pylda._runtime.memory import stack
from pylda._runtime.progress import tracked
from pylda.datasets.listing import NEED_A_PLUGIN, Photo, formats_for, suffix_of
from pylda.datasets.request import Request

#: Width and height.
Size = tuple[int, int]

# These need no decoding, so threads would only queue for Python's lock.
_UNCOMPRESSED = {".pgm", ".ppm", ".pnm", ".bmp"}
# Photographs that a thread decodes at a time.
_BATCH = 8
# A face that is stretched by more than this looks like another.
_MOST_STRETCH = 1.1
# EXIF orientations that exchange width and height.
_ON_ITS_SIDE = {5, 6, 7, 8}


@contextmanager
def _opened(photo: Photo) -> Iterator[Image.Image]:
    suffix = suffix_of(photo.path)
    try:
        with open(photo.path, "rb") as file, Image.open(file, formats=formats_for(suffix)) as image:
            yield image
    except Exception as error:  # Each of Pillow's plugins fails in its own way.
        why = (
            f"Pillow needs a plugin for {suffix[1:].upper()}" if suffix in NEED_A_PLUGIN else error
        )
        raise ValueError(
            f"{photo.name} cannot be read as an image ({why}). Convert it to JPEG or PNG, or "
            f"leave it out with --exclude '{photo.name}' (exclude= in Python)"
        ) from error


def _upright_size(photo: Photo) -> Size:
    with _opened(photo) as image:
        # Pillow gives a TIFF's size as it will be once turned.
        turn = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation)
        return (image.height, image.width) if turn in _ON_ITS_SIDE else image.size


def _resized(pixels: Array, size: Size, resampling: Image.Resampling) -> Array:
    if pixels.dtype == np.uint8:
        return np.asarray(Image.fromarray(pixels).resize(size, resampling))
    resized = Image.fromarray(pixels.astype(np.float32)).resize(size, resampling)
    return (np.asarray(resized) + 0.5 * (pixels.dtype == np.uint16)).astype(pixels.dtype)


def _decode(photo: Photo, size: Size | None, request: Request) -> Array:
    with _opened(photo) as image:
        if size is not None and min(image.size) >= 4 * max(size):
            # A JPEG is decoded at up to an eighth of its size; twice the target keeps it sharp.
            image.draft(None if request.color else "L", (2 * max(size), 2 * max(size)))
        pixels = color_pixels(image) if request.color else grey_pixels(image)
    if size is None or pixels.shape[:2] == size[::-1]:
        return pixels
    averages = request.size is None and pixels.shape[1] > size[0]
    return _resized(pixels, size, Image.Resampling.BOX if averages else Image.Resampling.BILINEAR)


def _each[Result](read: Callable[[Photo], Result], photos: list[Photo]) -> Iterator[Result]:
    def read_batch(first: int) -> list[Result]:
        return list(map(read, photos[first : first + _BATCH]))

    each = map if suffix_of(photos[0].path) in _UNCOMPRESSED else map_in_threads
    return chain.from_iterable(each(read_batch, range(0, len(photos), _BATCH)))


def _size_error(photos: list[Photo], sizes: list[Size], odd: list[int], usual: Size) -> ValueError:
    (width, height), photo, (odd_width, odd_height) = usual, photos[odd[0]], sizes[odd[0]]
    stems = [each.place[-1] for each in photos]
    words = re.findall(r"[^\W\d_]{3,}", stems[odd[0]])
    marks = [word for word in words if all(word in stems[i] for i in odd)]
    marks = [word for word in marks if sum(word in stem for stem in stems) < len(stems) / 2]
    alike = sizes.count(usual)
    others = f"{alike} of the {len(photos)} images are" if alike else "the images should be"
    return ValueError(
        f"{photo.name} is {odd_width}×{odd_height} but {others} {width}×{height}. Pass --size "
        f"{width}x{height} to resize them all, or "
        f"--exclude '{f'*{marks[0]}*' if marks else photo.name}' (size= and exclude= in Python)"
    )


def _common_size(photos: list[Photo], request: Request, notes: list[str]) -> Size:
    """The size that ``most_pixels`` brings the photographs to, if their shapes are alike."""
    sizes = list(map(_upright_size, photos))
    if request.image_shape:
        usual = request.image_shape[::-1]
    else:  # The commonest size; of several, the nearest to the median shape.
        middle = np.median([width / height for width, height in sizes])
        counts = Counter(sizes)
        usual = min(counts, key=lambda size: (-counts[size], abs(size[0] / size[1] - middle)))
    width, height = usual
    # A size that was reduced has been rounded down, by up to a pixel.
    least, most = width / (height + 1) / _MOST_STRETCH, (width + 1) / height * _MOST_STRETCH
    if odd := [i for i, (w, h) in enumerate(sizes) if not least <= w / h <= most]:
        raise _size_error(photos, sizes, odd, usual)
    scale = math.sqrt((request.most_pixels or 0) / (width * height))
    if scale < 1 and not request.image_shape:
        width, height = max(1, int(width * scale)), max(1, int(height * scale))
    if len(set(sizes)) > 1:
        notes.append(f"Brought photographs of {len(set(sizes))} sizes to {width}×{height}.")
    return width, height


class Form(NamedTuple):
    """What all the rows share."""

    shape: tuple[int, int]
    channels: int
    dtype: np.dtype[np.generic]

    def widened(self, pixels: Array) -> Form:
        channels = 3 if pixels.ndim == 3 else self.channels
        return Form(self.shape, channels, np.promote_types(self.dtype, pixels.dtype))


class _UnlikeError(Exception):
    """A picture is deeper, more colourful or of another size than those before it."""

    def __init__(self, pixels: Array) -> None:
        self.pixels = pixels


def _row(pixels: Array, form: Form) -> Array:
    if pixels.shape[:2] != form.shape or form.widened(pixels) != form:
        raise _UnlikeError(pixels)
    if pixels.dtype != form.dtype:  # White stays white in a mixed folder.
        white = 65535 if form.dtype == np.uint16 else 1
        pixels = (pixels * (white / np.iinfo(pixels.dtype).max)).astype(form.dtype)
    return (pixels.repeat(3) if form.channels == 3 and pixels.ndim == 2 else pixels).reshape(1, -1)


def decode_all(photos: list[Photo], request: Request, notes: list[str]) -> tuple[Array, Form]:
    size = request.size
    if size is None and request.most_pixels is not None:
        size = _common_size(photos, request, notes)
    decode = partial(_decode, size=size, request=request)
    first = decode(photos[0])
    channels = 3 if request.color == "always" else 1
    form = Form((first.shape[0], first.shape[1]), channels, first.dtype).widened(first)
    while True:  # Nearly every folder is uniform, so starting again beats looking first.
        try:
            pictures = tracked(_each(decode, photos), len(photos), "image")
            return stack(_row(pixels, form) for pixels in pictures), form
        except _UnlikeError as unlike:
            if unlike.pixels.shape[:2] != form.shape:
                break
            form = form.widened(unlike.pixels)
    sizes = list(map(_upright_size, photos))
    usual = Counter(sizes).most_common(1)[0][0]
    raise _size_error(photos, sizes, [i for i, each in enumerate(sizes) if each != usual], usual)
