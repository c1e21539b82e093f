"""What all the waves of a study cost, and what a change to it adds. Each wave is estimated by itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from knoblab_annotation.models import Page, Study, Wave
from knoblab_annotation.study import costs, waves
from knoblab_annotation.study.design import Design
from knoblab_annotation.study.lengths import Sample
from knoblab_core.sql import scan


@dataclass(frozen=True)
class Amount:
    pages: int  # one for each rater who answers a page
    money: float
    currency: str

    def __str__(self) -> str:
        noun = "page" if self.pages == 1 else "pages"
        return f"{self.pages:,} {noun} for {self.money:,.2f} {self.currency}"


@dataclass(frozen=True)
class WaveCost:
    number: int
    systems: list[str]
    runs: int
    people: int  # places to buy
    amount: Amount

    def is_same_wave(self, other: WaveCost) -> bool:
        return (self.number, set(self.systems), self.runs) == (other.number, set(other.systems), other.runs)


@dataclass(frozen=True)
class Price:
    design: Design
    estimate: costs.Estimate  # of the design's own wave
    wave: int  # its number
    waves: list[WaveCost]
    before: Sequence[WaveCost] = ()  # the waves that a change starts from

    @property
    def total(self) -> Amount:
        return _sum(self.waves, self.design.currency)

    @property
    def now(self) -> Amount:
        currency = self.before[0].amount.currency if self.before else self.design.currency
        return _sum(self.before, currency)

    @property
    def added(self) -> Amount | None:
        """Below zero where a wave goes. There is none between two currencies."""
        now, total = self.now, self.total
        if now.currency != total.currency:
            return None
        return Amount(total.pages - now.pages, round(total.money - now.money, 2), total.currency)

    @property
    def withdrawn(self) -> list[WaveCost]:
        if len(self.before) < 2:  # an only wave is just laid out anew
            return []
        return [old for old in self.before if not any(old.is_same_wave(new) for new in self.waves)]

    @property
    def change(self) -> str:
        """In words. It is empty for a new study, and where the price stays as it is."""
        sentences = [
            f"Wave {wave.number} ({', '.join(wave.systems)}), which nobody has rated, is withdrawn."
            for wave in self.withdrawn
        ]
        if self.before and self.now != self.total:
            sentences.append(f"The study goes from {self.now} to {self.total} in all{self._difference()}.")
        return " ".join(sentences)

    def _difference(self) -> str:
        added = self.added
        if not added or not added.money:
            return ""
        direction = "more" if added.money > 0 else "less"
        return f": {abs(added.money):,.2f} {added.currency} {direction}"


def of_new_study(design: Design, contexts: int, sample: Sample) -> Price:
    return _price(design, contexts, sample, 1, [])


def of_study(study: Study) -> Price:
    design = costs.with_reward(study.design, study.offered_reward)
    stored = list(study.waves.order_by("number"))
    own = waves.last_fitting(stored, design)
    others = [wave for wave in stored if wave != own]
    number = own.number if own else waves.next_number(others)
    return _price(design, costs.stored_contexts(study), costs.stored_sample(study), number, others)


def of_change(study: Study, design: Design, choice: waves.Choice, contexts: int, sample: Sample) -> Price:
    """Of a study that goes on under this design, with these waves."""
    design = costs.with_reward(design, costs.offered_reward(study))
    return _price(design, contexts, sample, choice.number, choice.others, of_study(study).waves)


def _price(
    design: Design,
    contexts: int,
    sample: Sample,
    number: int,
    others: Sequence[Wave],
    before: Sequence[WaveCost] = (),
) -> Price:
    estimate = costs.estimate(design, contexts, sample)
    found = [_cost(number, design, estimate)]
    if design.prolific:  # a participant's reward does not depend on the wave
        design = costs.with_reward(design, estimate.reward)
    for wave in others:
        its_design = design.model_copy(update={"systems": wave.systems, "runs": wave.runs})
        quotas = [quota for _, quota in scan(wave.pages.filter(use=Page.Use.RATE), "quota")]
        if quotas:
            found.append(_cost(wave.number, its_design, costs.estimate_quotas(its_design, quotas, contexts, sample)))
    found.sort(key=lambda wave: wave.number)
    return Price(design, estimate, number, found, before)


def _cost(number: int, design: Design, estimate: costs.Estimate) -> WaveCost:
    amount = Amount(estimate.pages, round(estimate.total, 2), design.currency)
    return WaveCost(number, design.systems, design.runs, estimate.people, amount)


def _sum(some: Sequence[WaveCost], currency: str) -> Amount:
    pages = sum(wave.amount.pages for wave in some)
    money = sum(wave.amount.money for wave in some)
    return Amount(pages, round(money, 2), currency)
