"""Each family maps a transformers model's weights onto a `Network`."""

from collections.abc import Callable
from typing import Any

from knoblab_generation.engine.families import bart, t5
from knoblab_generation.engine.network import Network

FAMILIES: dict[str, Callable[[Any], Network]] = {"bart": bart.adapt, "t5": t5.adapt}
