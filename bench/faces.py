"""Face recognition beside OpenCV: speed, accuracy, and strangers."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

import pylda
from bench import data
from bench.accuracy import TASKS, OpenCV
from bench.measure import compare, comparisons, duration, ratio, row, seconds, table

FIRST_FIVE = np.arange(400) % 10 < 5
DRAWS = 20
CONTENDERS = {
    "OpenCV's Fisherfaces": OpenCV,
    '`features="pixels"`': partial(pylda.Fisherfaces, features="pixels"),
    "`Fisherfaces`": pylda.Fisherfaces,
}


def faces(_: Namespace) -> None:
    speed()
    seven_tasks()
    other_pictures()
    strangers()
    reject_rates()
    large_training_sets()


def pictures(path: Any) -> data.Labelled:
    found = pylda.datasets.load(data.FOLDER / path)
    return np.ascontiguousarray(found.images), np.unique(found.y, return_inverse=True)[1]


def speed() -> None:
    import cv2

    images, y = pictures("orl")
    train, labels, test = images[FIRST_FIVE], y[FIRST_FIVE], images[~FIRST_FIVE]
    table("ORL, first five to train", "train vs OpenCV", "recognise 200", "recognise one")
    for model, peer in [
        (pylda.Fisherfaces(), cv2.face.FisherFaceRecognizer_create()),
        (pylda.Eigenfaces(), cv2.face.EigenFaceRecognizer_create(100)),
    ]:
        jobs = [
            (partial(peer.train, list(train), labels), partial(model.fit, train, labels)),
            (lambda peer=peer: list(map(peer.predict, test)), partial(model.predict, test)),
            (partial(peer.predict, test[0]), partial(model.predict, test[:1])),
        ]
        times = [[seconds(job, 0.5) for job in pair] for pair in jobs]
        row(type(model).__name__, *(f"{ratio(*t)} ({duration(t[1])})" for t in times))

    comparisons()
    for n, side, people in [(12, 20, 3), (165, 32, 15), (600, 32, 60)]:
        rows, labels = data.gaussians(n, side**2, people, "u1")
        small, size = rows.reshape(n, side, side), f", {n:,} pictures of {side} × {side}"
        model, peer = pylda.Fisherfaces(), cv2.face.FisherFaceRecognizer_create()
        theirs = "OpenCV", partial(peer.train, list(small), labels)
        compare("train" + size, partial(model.fit, small, labels), theirs)
        theirs = "OpenCV", partial(peer.predict, small[0])
        compare("recognise one" + size, partial(model.predict, small[:1]), theirs)


def large_training_sets() -> None:
    comparisons()
    rows, y = data.cropped_yale()
    ours, pixels = (
        partial(pylda.Fisherfaces(features=each).fit, rows.reshape(-1, 192, 168), y)
        for each in ("gabor", "pixels")
    )
    compare("train, CroppedYale", ours, ('`features="pixels"`', pixels), budget=1.5)
    photographs = list(np.random.default_rng(0).integers(0, 256, (4, 3000, 4000), np.uint8)) * 5
    ours = partial(pylda.Fisherfaces().fit, photographs, np.arange(20) % 2)
    compare("train, 20 pictures of 12 megapixels", ours)


def error(kind: Any, images: Any, y: Any, train: Any) -> float:
    """In percent, on the pictures that are not trained on."""
    test = np.delete(np.arange(len(y)), train)
    return 100 * np.mean(kind().fit(images[train], y[train]).predict(images[test]) != y[test])


def errors(images: Any, y: Any, splits: Any) -> list[float]:
    """Each contender's mean. OpenCV takes so long on a large training set that it gets one."""
    is_large = len(y[splits[0]]) > 1000
    return [
        np.mean(
            [
                error(kind, images, y, train)
                for train in splits[: 1 if is_large and kind is OpenCV else None]
            ]
        )
        for kind in CONTENDERS.values()
    ]


def seven_tasks() -> None:
    table("Set, pictures each", *CONTENDERS)
    means = []
    for name, sizes in TASKS.items():
        images, y = pictures(f"mat/{name}_32x32.mat")
        for size in sizes:
            splits = np.load(data.FOLDER / "splits" / f"{name}.npz")[str(size)][:5]
            means.append(errors(images, y, splits))
            row(f"{name}, {size}", *np.round(means[-1], 1))
    row("Mean", *np.mean(means, axis=0).round(2))


def at_random(y: Any, each: int, rng: np.random.Generator) -> Any:
    """Marks that many pictures of each person."""
    chosen = [rng.permutation(np.flatnonzero(y == person))[:each] for person in np.unique(y)]
    return np.isin(np.arange(len(y)), chosen)


def other_pictures() -> None:
    table("Pictures", *CONTENDERS)
    images, y = pictures("orl")
    tiny = np.array([Image.fromarray(image).resize((16, 16), Image.BOX) for image in images])
    for name, form in [("92 × 112", images), ("16 × 16", tiny)]:
        row(f"ORL at {name}, first five to train", *np.round(errors(form, y, [FIRST_FIVE]), 1))
    for name, path, each in [
        ("Yale, uncropped", "yale", 5),
        ("COIL20", "mat/COIL20.mat", 5),
        ("Fashion-MNIST", data.FASHION / "t10k-images-idx3-ubyte.gz", 50),
    ]:
        images, y = pictures(path)
        draws = [at_random(y, each, np.random.default_rng(seed)) for seed in range(3)]
        row(f"{name}, {each} each", *np.round(errors(images, y, draws), 1))


def galleries(y: Any, people: int, each: int) -> Iterator[tuple[Any, Any, Any]]:
    """Marks the training pictures, the other pictures of those people, and the strangers'."""
    for rng in map(np.random.default_rng, range(DRAWS)):
        is_known = rng.permutation(y.max() + 1)[y] < people
        train = at_random(y, each, rng) & is_known
        yield train, is_known & ~train, ~is_known


def distances(model: Any, images: Any) -> Any:
    if isinstance(model, OpenCV):
        return np.array([model.model.predict(image)[1] for image in images])
    return model.rank(images, 1).distances[:, 0]


def strangers() -> None:
    images, y = pictures("orl")
    print("\nStrangers let in, at the threshold that refuses 5% of known faces:")
    table("people known", "pictures each", *CONTENDERS)
    for each in (5, 1):
        for people in (30, 10, 2):
            cells = []
            for kind in CONTENDERS.values():
                if kind is OpenCV and each == 1:  # Its PCA to n − c leaves no axis.
                    cells.append("")
                    continue
                shares = []
                for train, known, unknown in galleries(y, people, each):
                    found = distances(kind().fit(images[train], y[train]), images)
                    shares.append(np.mean(found[unknown] <= np.quantile(found[known], 0.95)))
                cells.append(f"{np.mean(shares):.1%}")
            row(people, each, *cells)


def reject_rates() -> None:
    images, y = pictures("orl")
    names = list(CONTENDERS)[1:]
    print("\nKnown faces refused / strangers let in:")
    table("people known", "pictures each", "`false_reject_rate`", *names)
    cases = [(30, 5, 0.05), (30, 5, 0.2)] + [(c, e, 0.1) for e in (5, 1) for c in (30, 10, 2)]
    for people, each, rate in cases:
        cells = []
        for name in names:
            model, shares = CONTENDERS[name](false_reject_rate=rate), []
            for train, known, unknown in galleries(y, people, each):
                refused = model.fit(images[train], y[train]).predict(images) == -1
                shares.append([refused[known].mean(), 1 - refused[unknown].mean()])
            cells.append("{:.0%} / {:.0%}".format(*np.mean(shares, axis=0)))
        row(people, each, rate, *cells)

    print("\nORL's last five pictures refused, after training on the first five:")
    table("`false_reject_rate`", *names)
    for rate in (0.05, 0.1, 0.2):
        models = (CONTENDERS[name](false_reject_rate=rate) for name in names)
        fitted = (model.fit(images[FIRST_FIVE], y[FIRST_FIVE]) for model in models)
        row(rate, *(f"{np.mean(m.predict(images[~FIRST_FIVE]) == -1):.1%}" for m in fitted))
