"""Generation under knobs. Nothing here knows of Django, and `settings` does not import torch."""
