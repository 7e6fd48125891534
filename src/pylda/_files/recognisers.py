"""The schema of a face recogniser. The quoted names are the format."""

from pylda._faces.gallery import Gallery
from pylda._faces.pictures import LIGHTINGS
from pylda._faces.pixel_map import PixelMap
from pylda._faces.preparation import Album, Gabor, Pixels, Preparation
from pylda._faces.recognition import Recognition
from pylda._files import values
from pylda._files.entries import Group


def write_recognition(known: Recognition, with_pictures: bool) -> Group:
    """The pixel map is never written: it reconstructs every face, and the images determine it."""
    gallery, preparation = known.gallery, known.preparation
    group: Group = {
        "classes": known.classes,
        "map": values.write_axes(known.projector),
        "gallery": {
            "points": gallery.points,
            "codes": gallery.codes,
            "cosine": gallery.cosine,
            "voters": gallery.voters,
        },
        "features": preparation.name,
        "lighting": preparation.lighting,
        "image_shape": preparation.image_shape,
        "threshold": known.threshold,
    }
    if with_pictures:
        album, labels = known.training_set("A resumable file")
        group |= {
            "pictures": album.pictures,
            "thumbnails": album.thumbnails,
            "labels": values.write_labels(labels),
        }
    return group


def read_recognition(group: Group) -> Recognition:
    classes, gallery, preparation = group["classes"], group["gallery"], _read_preparation(group)
    is_gabor, album, labels, pixel_map = isinstance(preparation, Gabor), None, None, None
    if "pictures" in group:
        album = Album(group["pictures"], group["thumbnails"] if is_gabor else None)
        labels = values.read_labels(group["labels"], len(album.pictures))
    if back := group.get("pixel_map"):
        pixel_map = PixelMap(back["mean"], back["gram"], back["products"])
    return Recognition(
        classes,
        values.read_axes(group["map"]),
        Gallery(
            gallery["points"], gallery["codes"], len(classes), gallery["cosine"], gallery["voters"]
        ),
        preparation,
        group.get("threshold"),
        album,
        labels,
        pixel_map,
        is_resumable=album is not None,
    )


def _read_preparation(group: Group) -> Preparation:
    lighting = group.get("lighting")
    shape = tuple(group["image_shape"].tolist()) if "image_shape" in group else None
    if lighting not in LIGHTINGS:
        raise ValueError("its lighting is unknown")
    if group["features"] == "pixels":
        return Pixels(lighting, shape)
    if group["features"] != "gabor" or shape is None or min(shape) < 1:
        raise ValueError("its features are unknown, or lack the shape of its pictures")
    return Gabor(lighting, shape)
