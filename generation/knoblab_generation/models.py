from functools import cached_property

from django.conf import settings
from django.db import models
from django.db.models import Q

from knoblab_core.models import Visible
from knoblab_generation.backends.checkpoint import Source
from knoblab_generation.backends.resolver import after_move
from knoblab_generation.data.contexts import Item
from knoblab_generation.pipeline import families
from knoblab_generation.spec import Recipe


class Experiment(models.Model):
    name = models.CharField(max_length=100, unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    shared_with = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    seed = models.BigIntegerField()
    runs = models.IntegerField()
    spec = models.JSONField()  # the experiment file, as last launched
    created = models.DateTimeField(auto_now_add=True)
    archived = models.DateTimeField(null=True)
    former_names = models.JSONField(default=list, db_default=[])

    hidden_by = "id"
    objects = Visible()

    @property
    def scope(self) -> str:
        return f"experiment:{self.id}"


class Launch(models.Model):
    """The record of one version of an experiment's file."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="launches")
    text = models.TextField()
    files = models.JSONField()  # path as written -> SHA-256, which is also the key of its StoredFile
    folders = models.JSONField()  # model name as written -> absolute path
    versions = models.JSONField()
    created = models.DateTimeField(auto_now_add=True)


class Context(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="contexts")
    item_id = models.CharField(max_length=200)
    segments = models.JSONField()
    reference = models.TextField()  # the human response, if there is one
    other_references = models.JSONField(default=list, db_default=[])
    split = models.CharField(max_length=200)
    group = models.CharField(max_length=200)
    edition = models.IntegerField(db_default=0)  # so that a launch can store contexts beside those that they replace

    hidden_by = "experiment_id"
    objects = Visible()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "item_id", "edition"], name="context_once")]

    @property
    def item(self) -> Item:
        return Item(self.item_id, self.segments, self.reference, self.split, self.group, tuple(self.other_references))

    @property
    def references(self) -> tuple[str, ...]:
        return self.item.references


class SystemManager(models.Manager["System"]):
    def generated(self) -> list["System"]:
        """Those whose responses are not imported."""
        return [system for system in self.all() if system.settings]

    def local(self) -> list["System"]:
        return [system for system in self.generated() if not system.recipe.model.endpoint]

    def hosted(self) -> list["System"]:
        return [system for system in self.generated() if system.recipe.model.endpoint]

    def families(self) -> list[list["System"]]:
        """Of the local systems."""
        systems = {system.name: system for system in self.local()}
        recipes = {name: system.recipe for name, system in systems.items()}
        return [[systems[name] for name in family] for family in families(recipes)]


class System(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="systems", db_index=False)
    name = models.CharField(max_length=200)
    position = models.IntegerField()
    settings = models.JSONField()  # a resolved `Recipe`; empty for imported text
    sweep = models.JSONField(null=True)  # name, key and value
    source = models.TextField(default="")  # where the model is: a hub name or an absolute path
    revision = models.CharField(max_length=64, default="")
    adapter = models.TextField(default="", db_default="")  # where it is, like `source`
    adapter_revision = models.CharField(max_length=64, default="", db_default="")
    critic_revision = models.CharField(max_length=64, default="", db_default="")  # of the model that best_of names
    precision = models.CharField(max_length=4, default="")
    backend = models.CharField(max_length=20, default="", db_default="")  # the one that ran it
    tokenizer = models.CharField(max_length=64, default="")  # a hash of its vocabulary
    fingerprint = models.CharField(max_length=64, default="")  # empty until a worker has checked the model
    versions = models.JSONField(default=dict)  # of that worker's libraries

    objects = SystemManager()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["experiment", "name"], name="system_once")]

    @property
    def imported(self) -> bool:
        return not self.settings

    @property
    def name_in_file(self) -> str:
        """A point of a sweep has the sweep's."""
        return str(self.sweep["name"]) if self.sweep else self.name

    @property
    def function(self) -> str:
        """`module:function`, if its responses came from one. `revision` is then a digest of that code."""
        return self.source if self.imported else ""

    @property
    def checkpoint(self) -> Source:
        """The files that a worker pinned for it, at their present place."""
        adapter = Source(self.adapter, self.adapter_revision) if self.adapter else None
        return after_move(Source(self.source, self.revision, adapter))

    @cached_property
    def recipe(self) -> Recipe:
        """Of a generated system."""
        return Recipe.model_validate(self.settings)

    @property
    def pinned_recipe(self) -> Recipe:
        """With the version of its critic that a worker fixed."""
        if not self.critic_revision:
            return self.recipe
        selection = self.recipe.best_of.model_copy(update={"revision": self.critic_revision})
        return self.recipe.model_copy(update={"best_of": selection})

    @property
    def is_answered(self) -> bool:
        """Whether anything stored depends on its settings."""
        return self.responses.exists() or self.candidates.exists()


class Written(models.Model):
    """What a system wrote."""

    run = models.IntegerField()
    text = models.TextField()
    cut_off = models.BooleanField(db_default=False)  # at max_new_tokens
    # What a hosted model's server said of it. The counts are empty where it gave none.
    answered_by = models.TextField(db_default="")
    input_tokens = models.IntegerField(null=True)
    output_tokens = models.IntegerField(null=True)
    mark = models.CharField(max_length=10, db_default="")  # "refused" or "empty"

    class Meta:
        abstract = True


class Candidate(Written):
    """A paid answer for `best_of`. It goes when its response is stored, which then counts its tokens."""

    context = models.ForeignKey(Context, models.CASCADE, related_name="candidates", db_index=False)
    system = models.ForeignKey(System, models.CASCADE, related_name="candidates")
    draw = models.IntegerField()  # from 0

    class Meta:
        constraints = [models.UniqueConstraint(fields=["context", "system", "run", "draw"], name="candidate_once")]


class Response(Written):
    context = models.ForeignKey(Context, models.CASCADE, related_name="responses", db_index=False)
    system = models.ForeignKey(System, models.CASCADE, related_name="responses")
    input_truncated = models.BooleanField(db_default=False)

    hidden_by = "system_id"
    objects = Visible()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["context", "system", "run"], name="response_once"),
            models.CheckConstraint(condition=Q(run__gte=1), name="runs_count_from_one"),
        ]
