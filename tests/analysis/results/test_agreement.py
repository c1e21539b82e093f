import numpy as np
import pandas as pd
import pytest

import knoblab

AB_ONLY = {"Coherence": 0.1326, "Grammaticality": 0.0438, "Repetition": 0.2033}


def raw_alpha(results):
    return results.agreement.query("scale == 'raw'").set_index(["criterion", "level"])


def test_every_reference_alpha_is_reproduced(data):
    for file, expected in pd.read_csv(data / "ratings/reference_alpha.csv").groupby("file"):
        found = raw_alpha(knoblab.analyze(data / "ratings" / file))
        for row in expected.itertuples():
            if "d2t" in file:
                assert found.loc[(row.criterion, "nominal"), "alpha"] == pytest.approx(AB_ONLY[row.criterion], abs=5e-5)
                continue
            assert list(found.loc[(row.criterion, "nominal"), ["units", "ratings"]]) == [row.units, row.ratings]
            for level in ("nominal", "ordinal", "interval"):
                if not np.isnan(value := getattr(row, f"alpha_{level}")):
                    ours = found["alpha"].get((row.criterion, level), found.loc[(row.criterion, "nominal"), "alpha"])
                    assert ours == pytest.approx(value, abs=5.01e-5), (file, row.criterion, level)


def test_krippendorffs_own_example():
    given = ["1 2 3 3 2 1 4 1 2 . . .", "1 2 3 3 2 2 4 1 2 5 . 3", ". 3 3 3 2 3 4 2 2 5 1 .", "1 2 3 3 2 4 4 1 2 5 1 ."]
    frame = pd.DataFrame(
        [(u, r, v) for r, row in enumerate(given) for u, v in enumerate(row.split())],
        columns=["item", "rater", "score"],
    )
    assert list(knoblab.analyze(frame).agreement["alpha"][:3]) == pytest.approx(
        [0.743421, 0.815388, 0.849107], abs=1e-6
    )


def test_choices_of_the_best_have_no_alpha_unless_raters_are_named():
    rows = [
        (item, rater, system, int(system == "abc"[item % 3])) for item in range(6) for rater in "xy" for system in "abc"
    ]
    frame = pd.DataFrame(rows, columns=["item", "rater", "system", "score"])
    assert list(knoblab.analyze(frame, scale="best").agreement["alpha"]) == [1]
    unnamed = knoblab.analyze(frame.drop(columns="rater"), scale="best")
    assert unnamed.agreement["alpha"].isna().all()
    assert any("--rater" in note and "best" in note for note in unnamed.notes)
    assert list(unnamed.systems["mean"]) == pytest.approx([1 / 3] * 3)
