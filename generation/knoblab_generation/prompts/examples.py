"""How a prompt words an example."""

from collections.abc import Collection

from knoblab_generation.data.contexts import Item
from knoblab_generation.prompts.wording import heading


def worded_example(example: Item, segments: Collection[str], turns: Collection[str]) -> str:
    """In the words of the default prompt. A dialogue has its last turn only, so that more examples fit."""
    lines = []
    for name in sorted(segments, key=lambda name: (name not in turns, name)):
        value = example.segments[name]
        if isinstance(value, list):
            value = "\n".join(value[-1:] if name in turns else value)
        if value:
            lines.append(f"{'A' if name in turns else heading(name)}: {value}")
    return "\n".join([*lines, f"{'B' if turns else 'Response'}: {example.reference}"])
