"""Which ratings a researcher may see beside the systems' names."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import timezone

from knoblab_analysis.export import exports
from knoblab_analysis.looks import record
from knoblab_annotation.models import Claim, Rating, Study
from knoblab_generation.models import Experiment


@dataclass(frozen=True)
class Revealed:
    """A study's ratings. While it is open, they are those of one moment, so that leafing through them is one look."""

    study: Study
    until: datetime | None = None

    @cached_property
    def runs(self) -> int:
        """The last one that raters are shown."""
        return max(self.study.waves.values_list("runs", flat=True), default=0)

    @cached_property
    def restored(self) -> set[int]:
        """The claims that count although they are stored as late."""
        return record.restored(self.study)

    def claims(self) -> QuerySet[Claim]:
        """A skipped page has no time, and no ratings to give away."""
        if not self.until:
            return Claim.objects.all()
        return Claim.objects.filter(Q(submitted__lte=self.until) | Q(submitted=None))

    def ratings(self, *conditions: Q) -> QuerySet[Rating]:
        """Those that count. The conditions have to narrow them to this study."""
        in_time = Q(claim__submitted__lte=self.until) if self.until else Q()
        counts = Q(claim__status=Claim.Status.COUNTED) | Q(claim__in=self.restored)
        return Rating.objects.filter(in_time, counts, *conditions)

    def is_behind(self) -> bool:
        if not self.until:
            return False
        later = Claim.objects.filter(rater__study=self.study, status=Claim.Status.COUNTED, submitted__gt=self.until)
        return later.exists()


def revealed(study: Study | None, looked: datetime | None) -> Revealed | None:
    """`looked` is the result of this researcher's last `look`."""
    if not study:
        return None
    if study.is_closed:
        return Revealed(study)
    return Revealed(study, looked) if looked else None


def look(experiment: Experiment) -> datetime:
    """Count a look at the ratings. Returns the moment up to which they may be shown."""
    moment = timezone.now()
    exports.note_look(exports.study_of(experiment))
    return moment
