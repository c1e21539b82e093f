from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "knoblab_analysis"
    label = "analysis"
