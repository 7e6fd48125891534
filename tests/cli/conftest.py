import json

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, portraits
from PIL import Image

from pylda.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds faces/ and table.csv, and gives what it printed.

    What the last command wrote to standard error is in ``run.notes``.
    """
    monkeypatch.chdir(tmp_path)
    for number, (image, person) in enumerate(zip(*portraits(5), strict=True)):
        folder = tmp_path / ("guest" if person == "p4" else f"faces/{person}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    X, y = blobs(gap=4)
    table = pd.DataFrame(X, columns=list("abcde")).assign(
        kind=np.array(["=1+1", "$x$", "\x1b[0m"])[y]
    )
    table.to_csv("table.csv", index=False)

    def run(command, *more, status=0):
        try:
            assert main([*command.split(), *map(str, more)]) == status
        except SystemExit as stop:
            assert stop.code == status
        out, err = capsys.readouterr()
        run.notes = err
        return err if status else json.loads(out) if "--json" in command else out

    return run
