"""The phrases that come with knoblab. All are model-written."""

from importlib.resources import files

_FILES = {
    path.name.removesuffix(".txt"): path for path in files("knoblab_generation.knobs").joinpath("presets").iterdir()
}
PLAIN = "statements"  # what `steer` moves away from. It is no manner of speaking, so it makes no control code.
SIDE_PRESETS = sorted(_FILES)  # for either side of `steer`
PRESETS = [name for name in SIDE_PRESETS if name != PLAIN]  # for a control code


def read_preset(name: str) -> bytes:
    return _FILES[name].read_bytes()
