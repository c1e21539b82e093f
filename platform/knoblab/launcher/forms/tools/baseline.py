"""The system that the playground's knobs are tried on."""

from knoblab.launcher.forms.wizard.values import Table
from knoblab_generation.model_spec import ModelSpec, SystemModel
from knoblab_generation.spec import DecodingSpec, Recipe


def keys_for(recipe: Recipe, tables: Table) -> Table:
    """Those of [[systems]] that give a new system of this experiment file the recipe's model and decoding."""
    keys = {
        "model": _own_model(recipe, tables.get("model")),
        "decoding": _own_decoding(recipe, tables.get("decoding", {})),
    }
    return {name: table for name, table in keys.items() if table}


def _own_model(recipe: Recipe, shared: Table | None) -> Table:
    """The keys that a system has to set, under this [model], to have the recipe's model."""
    name = recipe.model.name
    shared_model = ModelSpec.model_validate(shared) if shared else None
    inherited = ModelSpec.model_validate(SystemModel(name=name).over(shared_model))
    own: Table = {}
    if not shared_model or shared_model.name != name:
        own["name"] = name
    for key, value in recipe.model:
        if value != getattr(inherited, key):
            own[key] = "" if value is None else value  # an empty text takes back what [model] sets
    return own


def _own_decoding(recipe: Recipe, shared: Table) -> Table:
    inherited = DecodingSpec.model_validate(shared)
    return {key: value for key, value in recipe.decoding if value != getattr(inherited, key)}
