"""The examples, the docstrings and the snippets of the manual all run."""

import doctest
import inspect
import re
import runpy
import shlex

import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import ROOT, blobs, portraits, public
from PIL import Image
from sklearn.datasets import load_iris

import pylda
from pylda._evaluation.evaluate import Evaluation
from pylda._faces.recogniser import Matches
from pylda._model.summary import Summary
from pylda.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def list_public_objects():
    """Return the public classes and functions, and the result types that the reference lists."""
    items = [getattr(pylda, name) for name in pylda.__all__]
    items += [getattr(item, name) for item in items for name in getattr(item, "__all__", [])]
    return [*dict.fromkeys(filter(callable, items)), Evaluation, Matches, Summary]


def run_snippets(page):
    namespace, text = {}, page.read_text(encoding="utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, namespace)
        for line in code.splitlines():
            if line.startswith("pylda "):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.fixture
def files_that_the_manual_names(tmp_path):
    for number, (image, person) in enumerate(zip(*portraits(7, 8), strict=True)):
        folder = tmp_path / ("carol" if person == "p6" else f"faces/{person}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    Image.fromarray(image).save("visitor.png")
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)
    for name in ("monday", "tuesday"):
        for ending, array in zip(("", "_labels"), blobs(), strict=True):
            np.save(name + ending, array)


@pytest.mark.parametrize("item", list_public_objects(), ids=lambda item: item.__name__)
def test_public_classes_and_functions_have_an_example_that_holds(item):
    example = doctest.DocTestParser().get_doctest(item.__doc__, {}, item.__name__, None, None)
    results = doctest.DocTestRunner().run(example)
    assert results.attempted > 0
    assert results.failed == 0


def test_public_methods_have_docstrings():
    undocumented = [
        method.__qualname__
        for item in filter(inspect.isclass, list_public_objects())
        for name, method in inspect.getmembers(item, inspect.isfunction)
        if not name.startswith("_") and method.__module__.startswith("pylda") and not method.__doc__
    ]
    assert undocumented == []


def test_the_tutorial_runs_in_an_empty_directory_and_draws_its_figures(tmp_path):
    run_snippets(TUTORIAL)
    shown = re.findall(r"!\[.*\]\((.*)\)", TUTORIAL.read_text(encoding="utf-8"))
    assert sorted(path.name for path in tmp_path.glob("*.png")) == sorted(shown) != []


@pytest.mark.usefixtures("files_that_the_manual_names")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets_run_and_links_lead_somewhere(page):
    if page != TUTORIAL:
        run_snippets(page)
    for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_streaming_example_learns_and_adds_a_class(capsys):
    runpy.run_path(str(ROOT / "examples" / "stream_embeddings.py"))
    lines = re.findall(r"(\d+) classes: (\d+)", capsys.readouterr().out)
    assert [classes for classes, _ in lines] == ["1000", "1001"]
    assert all(int(percent) > 90 for _, percent in lines)


def test_the_eeg_example_decodes_and_draws(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.argv", ["decode_eeg.py", str(public("eeg.npz")), "course.png"])
    runpy.run_path(str(ROOT / "examples" / "decode_eeg.py"))
    assert float(re.search(r"AUC ([\d.]+)", capsys.readouterr().out)[1]) > 0.6
    assert (tmp_path / "course.png").exists()
