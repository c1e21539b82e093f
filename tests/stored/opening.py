"""Opens an installation's database, after restoring a backup if one is named, and writes down what it holds.

It is a program, so that one process does all of that with the installation's own settings.
"""

import json
import sys
from pathlib import Path

from django.apps import apps
from django.test import Client

from knoblab.cli import main
from knoblab.server import boot


def rows(label):
    """Hidden ones too."""
    return apps.get_model(label)._base_manager.all()


def settings_as_read(system):
    return {} if system.imported else system.recipe.model_dump(mode="json")


def visit(rater):
    return Client(SERVER_NAME="localhost").get(rater.address, follow=True).status_code


def open_all(backup=None):
    if backup:
        assert not main(["restore", backup])
    boot.setup()
    labels = [model._meta.label_lower for model in apps.get_models(include_auto_created=True)]
    counts = {label: rows(label).count() for label in labels}
    settings = [settings_as_read(system) for system in rows("generation.System").order_by("id")]
    for experiment in list(apps.get_model("generation.Experiment").objects.all()):
        assert not main(["export", experiment.name, "--out", f"out/{experiment.name}"])
    visits = {rater.token: visit(rater) for rater in rows("annotation.Rater")}  # last, since a visit can claim a page
    Path("found.json").write_text(json.dumps({"counts": counts, "settings": settings, "visits": visits}))


if __name__ == "__main__":
    open_all(*sys.argv[1:])
