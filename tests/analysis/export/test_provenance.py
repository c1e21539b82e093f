from knoblab_analysis.export.provenance import _listed


def test_settings_are_listed_in_their_own_script():
    assert _listed({"template": "Знаете, {}?", "noise": 0}) == "template Знаете, {}?"
