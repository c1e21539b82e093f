"""Which values of a knob `knoblab tune` tries. A value is the stronger, the farther it is from 0."""

import numpy as np

from knoblab_generation.spec import SystemSpec

WEIGHTS: list[float] = [1.5, 2, 3, 5, 8, 13, 20, 50]
USUAL: dict[str, list[float]] = {
    "copy_gate": [0.02, 0.05, 0.1, 0.2, 0.3, 0.5],
    "noise": [0.1, 0.2, 0.35, 0.5, 0.75, 1],
    "steer.strength": [0.1, 0.25, 0.5, 0.75, 1, 1.5, 2],
    "best_of.count": [2, 4, 8, 16],
    "exemplars.count": [1, 2, 3, 4, 6],
    "entities.after_mention": [0, 0.2, 0.5, 1, 2],
}
WHOLE_NUMBERS = ("steps", "count", "length", "layer")  # the last names of keys that take no fractions
LAYERS_TRIED = 8  # at first


def usual_values(knob: str, origin: SystemSpec, layers: int) -> list[float]:
    """`origin` is the system that gets the knob, and `layers` are those of its decoder."""
    if knob == "steer.layer":
        return sorted({round(layer) for layer in np.linspace(0, layers - 1, LAYERS_TRIED)})
    values = USUAL.get(knob) or USUAL.get(knob.split(".")[0], WEIGHTS)
    if knob == "steer.strength" and origin.steer and origin.steer.strength < 0:
        return [-value for value in values]
    return _possible(values, knob)


def near_the_edge(best: float, tried: list[float], knob: str) -> list[float]:
    """Up to three new values between the best one and the next stronger one."""
    stronger = [value for value in tried if (value < best if best < 0 else value > best)]
    if not stronger:
        return []
    between = {float(f"{value:.2g}") for value in np.linspace(best, min(stronger, key=abs), 5)[1:-1]}
    return _possible(sorted(between - set(tried)), knob)


def _possible(values: list[float], knob: str) -> list[float]:
    table, _, last = knob.rpartition(".")
    is_segment = table in ("bias", "copy_gate")
    if last in WHOLE_NUMBERS and not is_segment:
        return [value for value in values if value.is_integer()]
    return values
