"""The choice of a context for the playground."""

from typing import Any

from django import forms

from knoblab_generation.data.contexts import Item
from knoblab_generation.models import Experiment

MAX_CONTEXTS_LISTED = 500


class PickForm(forms.Form):
    """Which of an experiment's contexts to try."""

    id = forms.CharField(label="Context", required=False)

    def __init__(self, experiment: Experiment, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.contexts = experiment.contexts.order_by("id")
        self.ids = list(self.contexts.values_list("item_id", flat=True)[: MAX_CONTEXTS_LISTED + 1])
        if len(self.ids) <= MAX_CONTEXTS_LISTED:
            self.fields["id"].widget = forms.Select(choices=[(each, each) for each in self.ids])
        else:
            self.fields["id"].label = "Context's id"

    def clean_id(self) -> Item:
        item_id = self.cleaned_data["id"] or self.ids[0]
        context = self.contexts.filter(item_id=item_id).first()
        if context is None:
            raise forms.ValidationError(f"There is no context '{item_id}'. The first is '{self.ids[0]}'.")
        return context.item
