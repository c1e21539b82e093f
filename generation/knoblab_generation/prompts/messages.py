"""What a system is told about a context, as messages for a server or as text for a page."""

from collections.abc import Sequence

from knoblab_generation.prompts.slots import Slots
from knoblab_generation.prompts.wording import Piece
from knoblab_generation.settings import Segments
from knoblab_generation.spec import Recipe


def messages(recipe: Recipe, segments: Segments, preamble: Sequence[Piece] = ()) -> list[dict[str, str]]:
    """Nothing is cut. `preamble` stands before the prompt, in the last message."""
    said = recipe.wording.messages(segments, preamble)
    return [{"role": message.role, "content": message.text} for message in said]


def shown_prompt(recipe: Recipe, context: Segments, slots: Slots | None = None) -> str:
    """What the model reads, before a chat frame, control phrases or any cut to its length.

    `slots` are those of a fine-tuned model that is given no prompt.
    """
    return recipe.slots(slots).shown(context) if slots else recipe.wording.shown(context)
