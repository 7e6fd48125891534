"""Pictures as arrays of pixels."""

import numpy as np
from PIL import ExifTags, Image, ImageOps

from pylda._runtime.arrays import Array
from pylda._runtime.memory import BLOCK_BYTES, stack

# ITU-R BT.601, as Pillow and OpenCV use. Alpha counts for nothing.
LUMA = {1: [1.0], 2: [1.0, 0.0], 3: [0.299, 0.587, 0.114], 4: [0.299, 0.587, 0.114, 0.0]}

# Values of TIFF's tags PhotometricInterpretation and SampleFormat.
_WHITE_IS_ZERO, _UNSIGNED, _SIGNED = 0, 1, 2


def grey_pixels(image: Image.Image) -> Array:
    """Upright, h × w. Deep images keep their depth; anything transparent is laid on white."""
    return _pixels(image, "L")


def color_pixels(image: Image.Image) -> Array:
    """As `grey_pixels`, but h × w × 3 if the picture has any colour."""
    pixels = _pixels(image, "L" if Image.getmodebase(image.mode) == "L" else "RGB")
    return pixels[..., 0] if pixels.ndim == 3 and not has_color(pixels) else pixels


def has_color(pixels: Array) -> bool:
    return any((pixels[..., 0] != pixels[..., channel]).any() for channel in (1, 2))


def _upright(image: Image.Image) -> Image.Image:
    image.load()  # This turns a TIFF.
    is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
    return ImageOps.exif_transpose(image) if is_turned else image


def _pixels(image: Image.Image, mode: str) -> Array:
    tags = getattr(image, "tag_v2", {})
    sample_format = tags.get(ExifTags.Base.SampleFormat, (_UNSIGNED,))[0]
    image = _upright(image)
    if image.mode == "L" and sample_format == _SIGNED:
        return np.asarray(image).view(np.int8).astype(np.float32)
    if image.mode == "F" or image.mode.startswith("I"):
        pixels = np.asarray(image)
        if tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
            if image.mode == "F":
                raise ValueError("A floating-point TIFF with WhiteIsZero has no defined black.")
            pixels = ~pixels  # Pillow inverts only up to 8 bits.
        if image.mode == "I" and tags:  # Pillow holds 32 unsigned bits as signed ones.
            return (pixels if sample_format == _SIGNED else pixels.view(np.uint32)).astype("f4")
        fits = image.mode != "F" and pixels.min() >= 0 and pixels.max() < 1 << 16
        return pixels.astype(np.uint16 if fits else np.float32)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == mode else image.convert(mode))


def channels_last(images: Array) -> Array:
    """A stack as n × h × w × channels, also if it is n × channels × h × w, as in PyTorch."""
    if images.shape[3] in LUMA:
        return images
    if images.shape[1] in LUMA:
        return np.moveaxis(images, 1, 3)
    raise ValueError(
        f"Images must have 1 to 4 channels, first or last, not the shape {images.shape}."
    )


def grey_stack(images: Array) -> Array:
    """From a stack with channels to n × h × w."""
    images = channels_last(images)
    luma, step = (
        np.array(LUMA[images.shape[3]], np.float32),
        max(1, BLOCK_BYTES // (8 * images[0].size)),
    )
    blocks = (images[first : first + step] @ luma for first in range(0, len(images), step))
    return stack(block.astype(np.float32, copy=False) for block in blocks)
