"""The knobs. Importing them does not import torch, since the web process reads their keys."""

from knoblab_generation.knobs.base import Knob
from knoblab_generation.knobs.best_of import BestOf
from knoblab_generation.knobs.bias import Bias
from knoblab_generation.knobs.control import Control
from knoblab_generation.knobs.copy_gate import CopyGate
from knoblab_generation.knobs.entities import Entities
from knoblab_generation.knobs.exemplars import Exemplars
from knoblab_generation.knobs.noise import Noise
from knoblab_generation.knobs.steer import Steer
from knoblab_generation.knobs.template import ResponseTemplate

KNOBS: list[type[Knob]] = [
    Bias,
    CopyGate,
    Entities,
    Noise,
    Control,
    Steer,
    ResponseTemplate,
    Exemplars,
    BestOf,
]
