import secrets
from functools import lru_cache

from django.db import models
from django.db.models import F, Q

from knoblab_annotation.study.design import Design
from knoblab_core.models import Visible
from knoblab_generation.models import Context, Experiment, Response


def new_token() -> str:
    return secrets.token_hex(16)


def new_key() -> str:
    return secrets.token_hex(8)


_parse_design = lru_cache(maxsize=64)(Design.model_validate_json)


class Study(models.Model):
    """The rating of one experiment. Whoever takes or frees a place locks this row first."""

    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    experiment = models.OneToOneField(Experiment, models.CASCADE, related_name="study")
    design_json = models.TextField()
    token = models.CharField(max_length=32, unique=True, default=new_token)  # of the open link and Prolific's
    state = models.CharField(max_length=6, choices=State, default=State.OPEN)
    page_count = models.IntegerField(default=0)
    places = models.IntegerField(default=0)  # the sum of the pages' quotas
    filled = models.IntegerField(default=0)
    changes = models.BigIntegerField(default=0)  # goes up with anything that a report shows
    offered_reward = models.FloatField(null=True)  # the estimate that participants came for
    response_words = models.FloatField(null=True)  # for the estimate; none keeps an earlier release's estimate
    # With planned looks:
    complete_looks = models.IntegerField(default=0)  # those whose pages are rated
    sealed_looks = models.IntegerField(default=0)  # the most that ever were; their answers are final
    retired = models.JSONField(default=list)  # the names of the decided systems

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(filled__range=(0, F("places"))), name="study_within_quota")]

    @property
    def design(self) -> Design:
        return _parse_design(self.design_json)

    @property
    def is_full(self) -> bool:
        return self.filled >= self.places

    @property
    def is_closed(self) -> bool:
        return self.state == self.State.CLOSED or self.is_full

    @property
    def share(self) -> int:
        """The most pages that one rater answers."""
        return self.design.capped(self.page_count)


class Amendment(models.Model):
    """A correction of the rubric's wording after people had rated."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="amendments")
    key = models.TextField()  # in the experiment file
    before = models.TextField()
    after = models.TextField()
    pages_rated = models.IntegerField()  # the counted ones, until then
    made = models.DateTimeField(auto_now_add=True)


class Wave(models.Model):
    """Systems that are rated side by side. Only they can be compared."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="waves", db_index=False)
    number = models.IntegerField()
    systems = models.JSONField()  # names
    runs = models.IntegerField()

    hidden_by = "study_id"
    objects = Visible()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="wave_once")]


class Page(models.Model):
    """One context with all its responses."""

    class Use(models.TextChoices):
        RATE = "rate"
        PRACTICE = "practice"
        QUALIFICATION = "qualification"
        GOLD = "gold"
        ATTENTION = "attention"

    study = models.ForeignKey(Study, models.CASCADE, related_name="pages", db_index=False)
    use = models.CharField(max_length=13, choices=Use, default=Use.RATE)
    wave = models.ForeignKey(Wave, models.CASCADE, null=True, related_name="pages", db_index=False)
    context = models.ForeignKey(Context, models.CASCADE, null=True, related_name="+")
    example = models.IntegerField(null=True)  # in the design's examples, for a page with no context
    texts = models.JSONField(null=True)  # [[id, wording], ...], once every system has answered
    quota = models.IntegerField(default=0)
    free = models.IntegerField(default=0)  # places that are neither claimed nor filled; 0 until it has texts
    look = models.IntegerField(null=True)  # the first planned look that sees it

    hidden_by = "wave_id"
    objects = Visible()

    class Meta:
        indexes = [
            models.Index(fields=["study", "free", "id"], name="page_free"),
            models.Index(fields=["study", "use"], name="page_use"),
            models.Index(fields=["study", "look"], name="page_look", condition=Q(look__isnull=False)),
        ]
        constraints = [
            models.UniqueConstraint(fields=["wave", "context", "use"], name="page_once"),
            models.CheckConstraint(condition=Q(free__range=(0, F("quota"))), name="page_within_quota"),
        ]


class Text(models.Model):
    """One wording in one context, however many systems wrote it. An example's text has no context."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="texts", db_index=False)
    context = models.ForeignKey(Context, models.CASCADE, null=True, related_name="+")
    key = models.CharField(max_length=20)  # opaque: a hash of the context and the wording
    wording = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="text_once")]


class Showing(models.Model):
    """Which response a text stands for on a page. Nothing of it reaches raters."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="showings", db_index=False)
    text = models.ForeignKey(Text, models.CASCADE, related_name="+")
    response = models.ForeignKey(Response, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "response"], name="showing_once")]


class Rater(models.Model):
    class Source(models.TextChoices):
        INVITED = "invited"
        OPEN = "open link"
        PROLIFIC = "prolific"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters", db_index=False)
    number = models.IntegerField()
    token = models.CharField(max_length=32, unique=True, default=new_token)
    source = models.CharField(max_length=9, choices=Source)
    outside_id = models.CharField(max_length=100, null=True)  # Prolific's; it goes to the payment file alone
    joined = models.DateTimeField(auto_now_add=True)
    consented = models.DateTimeField(null=True)
    seen = models.IntegerField(default=0)  # pages shown, of any use
    warmed = models.IntegerField(default=0)  # practice and qualification pages done
    checked = models.IntegerField(default=0)  # gold and attention pages done
    done = models.IntegerField(default=0)  # other pages done
    finished = models.BooleanField(default=False)  # has answered a whole share; it never reverts
    screened_out = models.BooleanField(default=False)
    excluded = models.TextField(default="")  # the reason

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="rater_number_once"),
            models.UniqueConstraint(fields=["study", "outside_id"], name="rater_joins_once"),
        ]

    @property
    def pseudonym(self) -> str:
        return pseudonym(self.number)

    @property
    def address(self) -> str:
        """The path of their link."""
        return f"/r/{self.token}/"

    @property
    def has_share(self) -> bool:
        """Whether they came for a fixed amount of work, which they can always finish."""
        return self.source != self.Source.INVITED and bool(self.study.design.contexts_per_rater)

    @property
    def at_cap(self) -> bool:
        cap = self.study.design.contexts_per_rater
        return cap is not None and self.done >= cap


def pseudonym(number: int) -> str:
    return f"R{number:03d}"


class Claim(models.Model):
    """A rater's hold on a page. Once it is answered, its status is that of its ratings."""

    class Status(models.TextChoices):
        OPEN = "open"
        EXPIRED = "expired"  # shown and unanswered, with no place
        SKIPPED = "skipped"
        COUNTED = "counted"
        LATE = "late"  # answered, with no place
        EXCLUDED = "excluded"  # had counted, until its rater was excluded
        PRACTICE = "practice"
        CHECK = "check"

    UNANSWERED = (Status.OPEN, Status.EXPIRED)

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="claims", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="claims")
    key = models.CharField(max_length=16, unique=True, default=new_key)
    number = models.IntegerField(null=True)  # in the order in which the rater saw pages
    status = models.CharField(max_length=8, choices=Status, default=Status.OPEN)
    expires = models.DateTimeField(null=True, db_index=True)  # set exactly while it holds an unanswered place
    shown = models.DateTimeField(null=True)
    submitted = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    most_texts = models.IntegerField(null=True)  # of a hidden check, where other pages have lost systems
    tries = models.IntegerField(default=0)
    passed = models.BooleanField(null=True)
    never_counts = models.BooleanField(default=False)  # answered after closing, or beyond the rater's cap
    displaced = models.BooleanField(default=False)  # had counted, and its place was gone when an exclusion was undone
    flagged = models.BooleanField(default=False)
    comment = models.TextField(default="")  # or the reason for skipping

    class Meta:
        indexes = [models.Index(fields=["rater", "status"], name="claim_status")]
        constraints = [models.UniqueConstraint(fields=["rater", "page"], name="claim_once")]


class Bonus(models.Model):
    """A line of a bonus file. Whoever has one is never given a code."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="bonuses", db_index=False)
    file = models.IntegerField()  # its number in the study
    cents = models.IntegerField()
    made = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "file"], name="bonus_once")]


class ErasedParticipant(models.Model):
    """Someone who may not take part again. Nothing here says which rater they were."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="erased_participants")
    digest = models.CharField(max_length=64, primary_key=True)  # of the study's token and their Prolific id


class Rating(models.Model):
    claim = models.ForeignKey(Claim, models.CASCADE, related_name="ratings", db_index=False)
    text = models.ForeignKey(Text, models.CASCADE, related_name="+")
    criterion = models.CharField(max_length=100)
    answer = models.TextField()  # a number, a choice or free text, as the criterion has it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["claim", "text", "criterion"], name="rating_once")]


class Revision(models.Model):
    """An answer that its rater has since corrected."""

    rating = models.ForeignKey(Rating, models.CASCADE, related_name="revisions")
    answer = models.TextField()
    replaced = models.DateTimeField(auto_now_add=True)
