from django.apps import AppConfig


class GenerationConfig(AppConfig):
    name = "knoblab_generation"
    label = "generation"
