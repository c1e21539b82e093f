"""Beam search, by transformers' rules with its default length penalty of 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from knoblab_generation.backends.general.network import Network
from knoblab_generation.backends.general.prefixes import Prefixes
from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.shared.model import Written
from knoblab_generation.backends.shared.penalties import penalise
from knoblab_generation.backends.shared.steps import Request
from knoblab_generation.knobs.effects import Effects
from knoblab_generation.settings import Decoding


@dataclass(frozen=True)
class Beam:
    tokens: list[int] = field(default_factory=list)
    attention: list[dict[str, float]] = field(default_factory=list)  # for each token, when traced
    log_probability: float = 0
    parent: int = 0  # the prefix that it extends

    @property
    def score(self) -> float:
        return self.log_probability / len(self.tokens)


class Search:
    """For the best response of one system to one prompt."""

    def __init__(self, decoding: Decoding, ends: list[int]) -> None:
        self.width = decoding.beams
        self.max_tokens = decoding.max_new_tokens
        self.ends = ends
        self.running = [Beam()]
        self.finished: list[Beam] = []

    def advance(self, log_probabilities: Tensor, first_prefix: int, attention: list[dict[str, float]]) -> None:
        """`log_probabilities` is [running, vocabulary]. `attention` is of all prefixes, or empty."""
        so_far = log_probabilities.new_tensor([beam.log_probability for beam in self.running])
        totals = log_probabilities + so_far[:, None]
        for beam in self._best(totals, first_prefix, attention):
            if beam.tokens[-1] in self.ends or len(beam.tokens) == self.max_tokens:
                self.finished.append(beam)
        self.finished = sorted(self.finished, key=lambda beam: -beam.score)[: self.width]

        totals[:, self.ends] = -torch.inf
        going_on = self._best(totals, first_prefix, attention)
        self.running = sorted(going_on, key=lambda beam: beam.parent) if self._may_improve(going_on) else []

    def result(self) -> Written:
        best = self.finished[0]
        tokens = best.tokens[:-1] if best.tokens[-1] in self.ends else best.tokens
        return Written(tokens, best.attention)

    def _best(self, totals: Tensor, first_prefix: int, attention: list[dict[str, float]]) -> list[Beam]:
        """The likeliest extensions of the running beams, best first."""
        values, places = totals.flatten().topk(self.width)
        beams = []
        for total, place in zip(values.tolist(), places.tolist(), strict=True):
            if total == -torch.inf:  # a constraint left fewer than the width
                break
            index, token = divmod(place, totals.shape[1])
            old = self.running[index]
            parent = first_prefix + index
            shares = [*old.attention, attention[parent]] if attention else []
            beams.append(Beam([*old.tokens, token], shares, total, parent))
        return beams

    def _may_improve(self, going_on: list[Beam]) -> bool:
        if not going_on or len(going_on[0].tokens) == self.max_tokens:
            return False
        return len(self.finished) < self.width or going_on[0].score > self.finished[-1].score


@torch.inference_mode()
def search(
    network: Network,
    effects: Sequence[Effects],
    decoding: Decoding,
    traced: bool,
    prompts: Sequence[Prompt],
    requests: Sequence[Request],
) -> list[Written]:
    """Each request's best response. Requests with the same prompt and system share one search."""
    pairs, pair = np.unique([(request.prompt, request.system) for request in requests], axis=0, return_inverse=True)
    prefixes = Prefixes(network, prompts, effects, pairs, decoding.max_new_tokens, traced)
    searches = [Search(decoding, network.ends) for _ in pairs]
    openings = [network.start or prompts[prompt].tokens.ids for prompt, _ in pairs]
    constraints = [effects[system].constraint for _, system in pairs]

    while True:
        logits, steering = prefixes.next_logits()
        log_probabilities = logits.log_softmax(-1)  # [prefixes, vocabulary]
        attention = steering.by_segment() if traced else []
        first = 0
        for own, opening, constraint in zip(searches, openings, constraints, strict=True):
            rows = log_probabilities[first : first + len(own.running)]
            if own.running:
                for row, beam in zip(rows, own.running, strict=True):
                    penalise(row, opening + beam.tokens, decoding)
                    if constraint:
                        constraint.restrict(row, beam.tokens, decoding.max_new_tokens)
                own.advance(rows, first, attention)
            first += len(rows)

        running = [beam for own in searches for beam in own.running]
        if not running:
            return [searches[index].result() for index in pair]
        prefixes.extend(np.array([beam.parent for beam in running]), np.array([beam.tokens[-1] for beam in running]))
