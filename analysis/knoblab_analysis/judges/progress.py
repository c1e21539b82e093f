"""How far an experiment's judges have come. It counts answers, and reads no score."""

from dataclasses import dataclass

from knoblab_analysis.judges.jobs import lacking
from knoblab_analysis.judges.storage import records
from knoblab_generation.models import Experiment


@dataclass(frozen=True)
class JudgeStatus:
    """A judgement is one criterion for one distinct text."""

    name: str
    judged: int  # with the unreadable ones
    expected: int  # for the responses that there are so far
    unreadable: int
    input_tokens: int
    output_tokens: int
    commonest_fault: str  # why answers are missing

    def __str__(self) -> str:
        unreadable = f", {self.unreadable:,} missing" if self.unreadable else ""
        cause = f" The commonest cause of a missing one: {self.commonest_fault}" if self.commonest_fault else ""
        return (
            f"{self.judged:,} of {self.expected:,} judgements{unreadable}; "
            f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out.{cause}"
        )


def judge_statuses(experiment: Experiment) -> list[JudgeStatus]:
    left = {judging.name: counts.total() for judging, counts in lacking(experiment).items()}
    return [
        JudgeStatus(
            name=record.name,
            judged=record.judged,
            expected=record.judged + left[record.name],
            unreadable=sum(record.missing.values()),
            input_tokens=record.input_tokens,
            output_tokens=record.output_tokens,
            commonest_fault=record.commonest_fault,
        )
        for record in records(experiment)
    ]


def set_aside(experiment: Experiment) -> list[str]:
    """The judges that have judged, but are no longer in the file."""
    return list(experiment.judgings.filter(position__isnull=True).order_by("name").values_list("name", flat=True))
