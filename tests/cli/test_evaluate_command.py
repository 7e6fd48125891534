"""What ``pylda evaluate`` measures besides accuracy, and the options that it shares."""

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, close

import pylda


def test_the_confusion_matrix_counts_every_held_out_row(run):
    X, y = blobs(90, gap=1)
    np.savez("hard.npz", X=X, y=y)
    predicted = [
        pylda.LDA().fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] for i in range(90)
    ]
    result = run("evaluate hard.npz --folds loo --json")
    assert result["confusion"] == pd.crosstab(y, np.array(predicted)).to_numpy().tolist()
    assert (result["classes"], result["n_train"], result["n_test"]) == ([0, 1, 2], 89, 1)
    assert f"{result['confusion'][0][0] / 30:.1%}" in run("evaluate hard.npz --folds loo")
    assert "\x1b" not in run("evaluate table.csv")


@pytest.mark.parametrize("name", ["visits.csv", "visits.npz"])
def test_groups_stop_a_person_from_being_recognised_in_place_of_a_class(run, name):
    rng, person = np.random.default_rng(0), np.repeat(np.arange(20), 10)
    X, y = rng.normal(size=(20, 25))[person] + rng.normal(0, 0.1, (200, 25)), person % 2
    pd.DataFrame(X).add_prefix("f").assign(who=person, label=y).to_csv("visits.csv", index=False)
    np.savez("visits.npz", X=X, y=y, who=person)
    assert run(f"evaluate {name} --exclude who --json")["accuracy"] > 0.95
    result = run(f"evaluate {name} --groups who --folds loo --json")
    assert (result["n_features"], len(result["accuracies"])) == (25, 20)
    assert max(result["accuracy"], run(f"evaluate {name} --groups who --json")["accuracy"]) < 0.75


def test_permutations_tell_signal_from_noise(run):
    assert run("evaluate table.csv --permutations 19 --json")["p_value"] == 0.05
    np.savez("noise.npz", X=blobs(60, gap=0)[0], y=np.arange(60) % 3)
    result = run("evaluate noise.npz --permutations 39 --json")
    assert result["p_value"] > 0.05
    assert len(result["null"]) == 39


def test_tables_get_a_biplot_and_a_confusion_figure(run, tmp_path):
    run("evaluate table.csv --plots figures")
    assert {"biplot", "confusion"} < {path.stem for path in (tmp_path / "figures").iterdir()}


def test_strangers_are_kept_out_of_training_and_counted(run, tmp_path):
    command = "evaluate faces --train-per-class 4 --strangers 1 --features pixels"
    result = run(f"{command} --json --plots figures")["strangers"]
    assert (len(result["people"]), result["equal_error_rate"]) == (1, 0)
    assert (tmp_path / "figures/strangers.png").exists()
    assert "known faces refused" in run(command)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("equal", [1 / 3] * 3), ("2,1,1", [0.5, 0.25, 0.25]), ("2=0.1,0=0.6,1=0.3", [0.6, 0.3, 0.1])],
)
def test_priors_reach_every_command(run, text, expected):
    X, y = (each[np.r_[0:300:3, 0:90]] for each in blobs(gap=1))
    np.savez("rows.npz", X=X, y=y)
    run(f"fit rows.npz -o model.npz --priors {text}")
    close((model := pylda.load("model.npz")).priors_, expected)
    close(run(f"report rows.npz --priors {text} --json")["priors"], expected)
    result = run(f"evaluate rows.npz --test rows.npz --priors {text} --json")
    close(result["accuracy"], model.score(X, y))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate table.csv --priors 0.5,0.5", "each of the 3 classes"),
        ("evaluate table.csv --priors a=1,b=1,c=1", "each of the 3 classes"),
        ("evaluate table.csv --priors 1,nan,1", "finite"),
        ("evaluate faces --method classic --priors equal", "--priors is for"),
        ("evaluate faces --method classic --features gabor", "--features is for"),
        ("evaluate table.csv --strangers 1", "is for faces"),
        ("evaluate faces --strangers 3", "must stay known"),
        ("evaluate faces --false-reject-rate 0.1", "goes with --strangers"),
        ("evaluate faces --groups who", "it has none"),
        ("evaluate table.csv --groups who", "no column 'who'"),
        ("evaluate table.csv --groups a --splits 2", "goes with --folds"),
    ],
)
def test_options_that_cannot_apply_are_refused(run, command, message):
    assert message in run(command, status=1)


@pytest.mark.parametrize("options", ["", "--folds loo", "--train-per-class 20", "--splits 3"])
def test_identical_rows_are_not_split_between_training_and_testing(run, options):
    X = np.random.default_rng(0).normal(size=(60, 300))
    np.savez("doubled.npz", X=np.tile(X, (3, 1)), y=np.arange(180) % 2)
    assert run(f"evaluate doubled.npz {options} --json")["accuracy"] < 0.67


def test_a_model_that_cannot_stream_is_not_enrolled(run):
    X, y = blobs()
    np.savez("rows.npz", X=X, y=y)
    pylda.save(pylda.LDA("lsqr", "auto").fit(X, y), "model.npz", resumable=True)
    assert "each class's own rows" in run("enroll model.npz rows.npz", status=1)
