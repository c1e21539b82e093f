"""What an experiment's report says about how its responses were made."""

import json
from typing import Any

import pandas as pd

from knoblab_generation.models import Experiment, System

MODEL_KEYS = ("endpoint", "adapter", "turns")  # that are shown as the user set them


def facts(experiment: Experiment) -> list[tuple[str, str]]:
    """Files, settings and versions."""
    launch = experiment.launches.latest("id")
    systems = list(experiment.systems.all())
    size = f"{experiment.contexts.count():,} contexts, runs: {experiment.runs}"
    found = [("Experiment", f"seed {experiment.seed}, {size}")]
    for name, digest in sorted(launch.files.items()):
        found.append((f"File {name}", f"SHA-256 {digest}"))
    for system in systems:
        found.append((f"System {system.name}", _listed(_settings(system)) or "imported"))
    for scoring in experiment.scorings.all():
        libraries_used = f" ({_listed(scoring.versions)})" if scoring.versions else ""
        found.append((f"Metric {scoring.metric}", scoring.settings + libraries_used))
        if scoring.signature:
            found.append((f"Signature of {scoring.metric}", scoring.signature))
    libraries = {_listed(system.versions) for system in systems if system.versions}
    for versions in sorted(libraries) or [_listed(launch.versions)]:
        found.append(("Libraries", versions))
    return found


def notes(experiment: Experiment, responses: pd.DataFrame) -> list[str]:
    """On responses that are missing or were cut."""
    systems = [system.name for system in experiment.systems.all() if not system.imported]
    expected = experiment.contexts.count() * experiment.runs * len(systems)
    generated = responses[responses["system"].isin(systems)]
    shortened = generated.loc[generated["input_truncated"].astype(bool), "context"].nunique()
    cut_off = generated["cut_off"].sum()
    found = []
    if len(generated) < expected:
        found.append(f"Only {len(generated):,} of {expected:,} responses have been generated.")
    if shortened:
        found.append(f"{shortened:,} contexts were shortened to fit the model's input.")
    if cut_off:
        found.append(f"{cut_off:,} of {len(generated):,} responses were cut off at max_new_tokens.")
    return found


def _settings(system: System) -> dict[str, Any]:
    if system.function:
        return {"python": system.function, "SHA-256 of its code": system.revision}
    settings = dict(system.settings)
    if control := settings.get("control"):
        settings["control"] = control | {"phrases": len(control["phrases"])}
    if steer := settings.get("steer"):
        settings["steer"] = steer | system.recipe.steer.sizes
    if exemplars := settings.get("exemplars"):
        settings["exemplars"] = exemplars | {"file": exemplars["file"]["name"]}
    if model := settings.pop("model", None):
        settings |= {"model": model["name"], "revision": system.revision, "precision": system.precision}
        settings |= {key: model.get(key) for key in MODEL_KEYS}
        settings["backend"] = system.backend
    if system.adapter:
        settings |= {"adapter": system.recipe.model.adapter, "adapter_revision": system.adapter_revision}
    settings["fingerprint"] = system.fingerprint[:12]
    return settings


def _listed(settings: dict[str, Any]) -> str:
    """Those that are set, as `name value`, without JSON's quotation marks."""
    entries = [
        f"{name} {json.dumps(value, sort_keys=True, ensure_ascii=False)}"
        for name, value in sorted(settings.items())
        if value not in (None, "", {}, [], 0)
    ]
    return ", ".join(entries).replace('"', "")
