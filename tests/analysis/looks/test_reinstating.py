"""Undoing an exclusion gives back what each look saw. The ratings are simulated."""

import pandas as pd
import pytest
from django.db.models import Q

import knoblab
from knoblab_analysis.explore.blinding import Revealed
from knoblab_analysis.export.exports import export
from knoblab_analysis.looks.progress import progress
from knoblab_analysis.models import Decision, PlannedLook
from knoblab_annotation.crowd import raters
from knoblab_annotation.models import Rater
from tests.analysis.looks.studies import clearly, planned, rate, study
from tests.factories import SYSTEMS, rows, visitors, work

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("looks_meanwhile", "label"), [(0, "1"), (1, "only 1 3")])
def test_reinstating_after_others_took_the_places(tmp_path, looks_meanwhile, label):
    experiment, scores, out = planned(tmp_path, systems=SYSTEMS), clearly(4, 1, 4), tmp_path / "out"
    rate(visitors(experiment, 1), 8, scores)
    work()
    first = Rater.objects.get()
    raters.exclude(first, "a mistake")
    other = visitors(experiment, 1)
    rate(other, 8 + 8 * looks_meanwhile, scores)
    work()
    assert PlannedLook.objects.count() == 1 + looks_meanwhile
    raters.reinstate(first)
    for _ in range(2 - looks_meanwhile):
        rate(other, 8, scores)
        work()

    results = export(experiment, out)
    assert [each.words for each in progress(study()).comparisons] == ["different, at look 1", "open"]
    assert results.decisions["decision"].tolist() == ["different", "open"]
    for row in results.decisions.itertuples():
        stored = Decision.objects.get(system__name=row.system, look__number=row.look)
        assert (row.p_nominal, row.n) == (pytest.approx(stored.p, abs=0, rel=1e-9), stored.contexts)
    assert {row["look"] for row in rows(out / "ratings.csv") if row["rater_id"] == "R001"} == {label}
    assert [row["counted"] for row in rows(out / "raters.csv")] == ["8", "24"]
    revealed = Revealed(study())
    assert revealed.ratings(Q(claim__rater=first)).values("claim").distinct().count() == 8
    again = knoblab.analyze(out / "ratings.csv")
    for name in ("systems", "comparisons", "decisions"):
        pd.testing.assert_frame_equal(again.tables[name], results.tables[name])
