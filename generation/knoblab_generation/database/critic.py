"""The critic of an experiment's `best_of` systems. It is of a higher layer, so the settings name it."""

from django.conf import settings
from django.utils.module_loading import import_string

from knoblab_generation.candidates import Critic
from knoblab_generation.models import Experiment, System


def critic_of(experiment: Experiment) -> Critic:
    critic: Critic = import_string(settings.CRITIC)(experiment.launches.latest("id").folders)
    return critic


def pin_critic(system: System) -> list[str]:
    """Fix the version of the model that chooses for it. Returns what that adds to its fingerprint."""
    selection = system.recipe.best_of
    if not selection or not selection.model:
        return []
    system.critic_revision = critic_of(system.experiment).revision(selection)
    return [system.critic_revision]
