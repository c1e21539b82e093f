from functools import cached_property

from django.db import models

from knoblab_analysis.judges.prompts import Prompter
from knoblab_analysis.judges.spec import JudgeSpec
from knoblab_annotation.models import Study
from knoblab_annotation.study.design import Design
from knoblab_generation.backends.checkpoint import Source
from knoblab_generation.backends.resolver import after_move
from knoblab_generation.models import Context, Experiment, Response, System


class Scoring(models.Model):
    """One automatic metric in one experiment."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="scorings", db_index=False)
    metric = models.CharField(max_length=40)
    position = models.IntegerField()
    settings = models.TextField()  # in words, for the report
    cache_key = models.TextField(default="")  # when it changes, the scores are computed anew
    weights = models.TextField(default="", db_default="")  # the hash of its model's folder, once that is known
    versions = models.JSONField(default=dict)
    file = models.TextField(default="", db_default="")  # of metrics.files, if the scores were computed elsewhere
    signature = models.TextField(default="")  # sacreBLEU's, for a corpus score

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["experiment", "metric"], name="scoring_once")]


class Score(models.Model):
    """A response's score is top / bottom. Where the metric does not apply, both are empty."""

    pk = models.CompositePrimaryKey("scoring", "response")
    scoring = models.ForeignKey(Scoring, models.CASCADE, related_name="scores", db_index=False)
    response = models.ForeignKey(Response, models.CASCADE, related_name="scores")
    top = models.FloatField(null=True)
    bottom = models.FloatField(null=True)
    counts = models.JSONField(null=True)  # which a corpus score sums


class Look(models.Model):
    """Someone saw systems' ratings while rating was open. Seeing the same ratings again is no new look."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="looks", db_index=False)
    filled = models.IntegerField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "filled"], name="look_once")]


class PlannedLook(models.Model):
    """A look of `[rating.stop_early]`, with the data that it saw. Nobody saw its ratings, so it is no `Look`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="planned_looks", db_index=False)
    number = models.IntegerField()  # from 1
    contexts = models.IntegerField()
    fraction = models.FloatField()  # its share of all the contexts
    claims = models.JSONField()  # their ids; their answers can no longer be corrected
    checked_for = models.CharField(max_length=64)  # a digest of the exclusions that `Decision.holds` allows for
    made = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="planned_look_once")]


class Decision(models.Model):
    """What a planned look found for one system against the baseline, on one criterion. Only `holds` ever changes."""

    class Verdict(models.TextChoices):
        DIFFERENT = "different"
        SMALLER = "smaller"  # than the difference that matters
        OPEN = "open"

    look = models.ForeignKey(PlannedLook, models.CASCADE, related_name="decisions", db_index=False)
    system = models.ForeignKey(System, models.CASCADE, related_name="+")
    criterion = models.CharField(max_length=100)
    verdict = models.CharField(max_length=9, choices=Verdict)
    estimate = models.FloatField(null=True)  # the baseline minus the system; empty, like the next three, if undefined
    error = models.FloatField(null=True)
    df = models.FloatField(null=True)
    p = models.FloatField(null=True)  # with no allowance for the looks
    contexts = models.IntegerField()
    holds = models.BooleanField(null=True)  # empty while the look's data are as it saw them, and for an open one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["look", "system", "criterion"], name="decision_once")]


class Example(models.Model):
    """A response that a researcher chose for a table of examples. Ids give the order of choosing."""

    response = models.OneToOneField(Response, models.CASCADE, related_name="example")


class Judging(models.Model):
    """One judge in one experiment. Once it has judged, what it is asked never changes."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="judgings", db_index=False)
    name = models.CharField(max_length=100)
    former_names = models.JSONField(default=list, db_default=[])
    position = models.IntegerField(null=True)  # empty while it is not in the file: it is then kept, but not reported
    settings = models.JSONField()  # its model, prompt and criteria, with defaults filled in
    design_json = models.TextField()  # the study's design, from which its prompts are made
    source = models.TextField(default="")  # this and the next five are as a local system's
    revision = models.CharField(max_length=64, default="")
    adapter = models.TextField(default="")
    adapter_revision = models.CharField(max_length=64, default="")
    precision = models.CharField(max_length=4, default="")
    backend = models.CharField(max_length=20, default="")
    versions = models.JSONField(default=dict)  # of the libraries; empty until a worker has checked the model

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["experiment", "name"], name="judging_once")]

    @cached_property
    def spec(self) -> JudgeSpec:
        keys = {key: value for key, value in self.settings.items() if key in JudgeSpec.model_fields}
        return JudgeSpec.model_validate({"name": self.name, **keys})

    @cached_property
    def design(self) -> Design:
        return Design.model_validate_json(self.design_json)

    @cached_property
    def prompter(self) -> Prompter:
        return Prompter(self.design, self.settings["prompt"], self.settings["criteria"])

    @property
    def checkpoint(self) -> Source:
        """The files that a worker pinned for a local judge, at their present place."""
        adapter = Source(self.adapter, self.adapter_revision) if self.adapter else None
        return after_move(Source(self.source, self.revision, adapter))

    @property
    def has_default_prompt(self) -> bool:
        return bool(self.settings.get("is_default_prompt"))


class JudgeAnswer(models.Model):
    """A judge's answer on one criterion for one wording in one context, however many systems wrote it."""

    judging = models.ForeignKey(Judging, models.CASCADE, related_name="answers", db_index=False)
    context = models.ForeignKey(Context, models.CASCADE, related_name="+")
    text = models.CharField(max_length=20)  # the `text_id` of the exports
    criterion = models.CharField(max_length=100)
    rivals = models.CharField(max_length=20, default="")  # for a best-of question, a digest of the texts compared
    answer = models.TextField()  # as a rater's would be stored
    score = models.FloatField(null=True)
    fault = models.TextField(default="")  # why there is no answer
    reply = models.TextField(default="")  # a hosted model's own words
    answered_by = models.TextField(default="")  # the version that a hosted model's server named
    input_tokens = models.IntegerField(null=True)
    output_tokens = models.IntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["judging", "context", "text", "criterion", "rivals"], name="judged_once"),
            models.CheckConstraint(
                condition=models.Q(fault="") | models.Q(answer="", score__isnull=True), name="missing_has_no_score"
            ),
        ]
