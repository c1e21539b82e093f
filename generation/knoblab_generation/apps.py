from django.apps import AppConfig


class GenerationConfig(AppConfig):
    name = "knoblab_generation"
    label = "generation"

    def ready(self) -> None:
        from knoblab_core.models import StoredFile
        from knoblab_generation.data.examples import ExampleFile

        ExampleFile.read_stored = StoredFile.read
