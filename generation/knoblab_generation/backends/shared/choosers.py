"""The two ways to pick a step's tokens: drawing them, and following a given text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from knoblab_generation.backends.sampling import branch, sample
from knoblab_generation.backends.shared.penalties import penalise
from knoblab_generation.backends.shared.steps import Indices, Step
from knoblab_generation.knobs.effects import Constraint
from knoblab_generation.settings import Decoding

GREEDY_BELOW = 1e-4  # dividing by a smaller temperature would overflow


class Sampler:
    def __init__(
        self,
        decoding: Decoding,
        streams: Sequence[int],
        openings: Sequence[list[int]],
        constraints: Sequence[Constraint | None],
        traced: bool,
    ) -> None:
        """`openings` is what the decoder reads before each request's first token."""
        self.decoding = decoding
        self.streams = np.array(streams, dtype=np.uint64)  # [requests]
        self.openings = openings
        self.constraints = constraints
        self.reads_history = decoding.has_penalties or any(constraints)
        self.drawn = np.zeros((len(streams), decoding.max_new_tokens), dtype=np.int64)
        self.traced = traced
        self.attention: dict[int, dict[int, dict[str, float]]] = defaultdict(dict)  # by request, step and segment

    def __call__(self, step: Step) -> Indices:
        if self.traced:
            shares = step.attention.by_segment()
            for request, own_prefix in zip(step.live, step.prefix, strict=True):
                self.attention[request][step.number] = shares[own_prefix]
        if self.reads_history:
            self._apply_history(step)
        prefix = torch.from_numpy(step.prefix).to(step.logits.device)
        if self.decoding.temperature < GREEDY_BELOW:
            tokens = step.logits.max(-1).indices[prefix]
        else:
            probabilities = step.logits.mul_(1 / self.decoding.temperature).softmax(-1)  # [prefixes, vocabulary]
            streams = branch(self.streams[step.live], step.number)
            tokens = sample(probabilities, prefix, self.decoding.top_p, streams)
        chosen: Indices = tokens.cpu().numpy()
        self.drawn[step.live, step.number] = chosen
        return chosen

    def _apply_history(self, step: Step) -> None:
        """In place: the changes of logits that depend on the tokens so far."""
        prefixes, first = np.unique(step.prefix, return_index=True)
        for prefix, request in zip(prefixes, step.live[first], strict=True):
            written = self.drawn[request, : step.number].tolist()
            penalise(step.logits[prefix], self.openings[request] + written, self.decoding)
            if constraint := self.constraints[request]:
                constraint.restrict(step.logits[prefix], written, self.decoding.max_new_tokens)


class TeacherForcing:
    """Follows each request's target tokens, and notes their negative log-likelihood."""

    def __init__(self, targets: Sequence[list[int]], max_tokens: int) -> None:
        self.targets = targets
        self.nats = np.zeros((len(targets), max_tokens))

    def __call__(self, step: Step) -> Indices:
        tokens = np.array([self.targets[request][step.number] for request in step.live])
        log_probabilities = step.logits.float().log_softmax(-1)  # [prefixes, vocabulary]
        self.nats[step.live, step.number] = -log_probabilities[step.prefix, tokens].cpu().numpy()
        return tokens
