"""The prefixes of a batch, as the model holds them: they are read once, forked, and extended a token at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers.modeling_outputs import MoEModelOutput

from knoblab_generation.backends.general.attention import Softmax
from knoblab_generation.backends.general.layers import changing
from knoblab_generation.backends.general.network import Network
from knoblab_generation.backends.general.steering import Inputs, Steering
from knoblab_generation.backends.local import Prompt
from knoblab_generation.backends.sampling import VOCABULARY_BLOCK
from knoblab_generation.backends.shared.layer_changes import LayerChanges
from knoblab_generation.backends.shared.steps import Indices
from knoblab_generation.backends.shared.token_masks import TokenMasks
from knoblab_generation.backends.shared.watching import is_watched
from knoblab_generation.knobs.effects import Effects
from knoblab_generation.settings import CONTROL

NEVER = -1e30  # the logit of what fills the vocabulary up to whole blocks


class Prefixes:
    """At first there is one prefix for each of `pairs`: [prefixes, 2], sorted indices of a prompt and a system."""

    row: Indices  # [prefixes]: of the inputs

    def __init__(
        self,
        network: Network,
        prompts: Sequence[Prompt],
        effects: Sequence[Effects],
        pairs: Indices,
        steps: int,
        traced: bool = False,
    ) -> None:
        self.network = network
        self.effects = effects
        self.watched = is_watched(effects, traced)
        self.attention = network.attention()
        self.cache = self.attention.new_cache(network.model.config)
        self.fed = 0  # tokens that the decoder has been given, beyond the input
        self.step = 0
        self.system = pairs[:, 1]  # [prefixes]
        if network.has_encoder:
            self._encode(prompts, pairs, steps)
        else:
            self._prefill(prompts, pairs, steps)

    def next_logits(self) -> tuple[Tensor, Steering]:
        """[prefixes, vocabulary] with all knobs applied, and the attention that led to them."""
        steering = self._steering()
        changes = LayerChanges(self.effects, self.system, self.network.device)
        with changing(self.network.layers, changes.by_layer, changes):
            logits = self.feed(self.last_token, steering).float()
        logits = functional.pad(logits, (0, -logits.shape[1] % VOCABULARY_BLOCK), value=NEVER)
        for system, effects in enumerate(self.effects):
            own = np.flatnonzero(self.system == system)
            if len(own):
                for change in effects.logit_changes:
                    rows = self._tensor(own)
                    logits[rows] = change(logits[rows], steering.of_prefixes(own))
        return logits, steering

    def extend(self, parent: Indices, tokens: Indices) -> None:
        """The next step's prefix i is this step's `parent[i]` followed by `tokens[i]`. `parent` is sorted."""
        self._fork(parent, len(self.row))
        self.row = self.row[parent]
        self.system = self.system[parent]
        self.last_token = tokens
        self.token_masks.extend(parent, tokens)
        self.step += 1

    def feed(self, tokens: Indices, softmax: Softmax) -> Tensor:
        """[prefixes] -> [prefixes, vocabulary]: the model's own logits after one more token."""
        self.fed += 1
        ids = self._tensor(tokens[:, None])
        is_token = self.inputs.is_token[self.row]
        if not self.network.has_encoder:
            return self._read(ids, np.pad(is_token, [(0, 0), (0, self.fed)], constant_values=True), softmax)
        # This kind of output has every field that any family looks for.
        encoded = MoEModelOutput(last_hidden_state=self.encoded[self._tensor(self.row)])
        mask = self._tensor(is_token).long()
        return self._run(softmax, decoder_input_ids=ids, encoder_outputs=encoded, attention_mask=mask)

    def _prefill(self, prompts: Sequence[Prompt], pairs: Indices, steps: int) -> None:
        prompt = pairs[:, 0]
        # The prompt's last token chooses the response's first, so its attention has to be biased like theirs.
        shortened = [own.tokens.without_last() for own in prompts]
        self._lay_out([own.ids for own in shortened], [own.labels for own in shortened], steps)
        self.row = prompt
        self.token_masks = TokenMasks(prompts, self.effects, pairs, self.inputs.first_column[prompt], self.inputs.width)
        self.last_token = np.array([own.tokens.ids[-1] for own in prompts])[prompt]
        if self.inputs.width:
            self._read(self._tensor(self.inputs.ids), self.inputs.is_token, softmax=None)
            self._fork(prompt, len(prompts))

    def _encode(self, prompts: Sequence[Prompt], pairs: Indices, steps: int) -> None:
        """Each pair has a row of the inputs, since a system may put states of its own before the prompt's."""
        of_prompt = [self.network.encode(prompt) for prompt in prompts]
        ids, labels, states, first_columns = [], [], [], []
        for prompt, system in pairs:
            tokens = prompts[prompt].tokens
            extra = self.effects[system].extra_states
            if extra is None:
                extra = of_prompt[prompt][:0]
            first_columns.append(len(extra))
            ids.append([0] * len(extra) + tokens.ids)
            labels.append([CONTROL] * len(extra) + tokens.labels)
            states.append(torch.cat([extra.to(of_prompt[prompt]), of_prompt[prompt]]))
        self._lay_out(ids, labels, steps)
        self.encoded = torch.stack([functional.pad(own, (0, 0, 0, self.inputs.width - len(own))) for own in states])

        self.row = np.arange(len(pairs))
        self.token_masks = TokenMasks(prompts, self.effects, pairs, np.array(first_columns), self.inputs.width)
        *forced, last = self.network.start
        for token in forced:
            self.feed(np.full(len(pairs), token), self._steering())
        self.last_token = np.full(len(pairs), last)

    def _lay_out(self, ids: list[list[int]], labels: list[list[str]], steps: int) -> None:
        self.inputs = Inputs(ids, labels, self.effects, steps, self.network.sites, self.network.has_encoder)

    def _steering(self) -> Steering:
        log_bias = self.inputs.log_bias(self.row, self.system, self.step, self.token_masks.log_weights())
        return Steering(self.inputs, self.row, self.system, log_bias, self.fed + 1, self.network.device, self.watched)

    def _read(self, ids: Tensor, is_token: np.ndarray, softmax: Softmax | None) -> Tensor:
        """A pass of a model without an encoder. `is_token` spans the earlier columns and those of `ids`."""
        mask = self._tensor(is_token).long()
        positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        optional = {"position_ids": positions, "logits_to_keep": 1}
        taken = {name: value for name, value in optional.items() if name in self.network.arguments}
        return self._run(softmax, input_ids=ids, attention_mask=mask, **taken)

    def _run(self, softmax: Softmax | None, **arguments: Any) -> Tensor:
        arguments[self.network.cache_name] = self.cache
        with self.attention.forward_pass(softmax):
            output = self.network.model(**arguments, use_cache=True, return_dict=True)
        self.cache = output[self.network.cache_name]
        logits: Tensor = output.logits[:, -1]
        return logits

    def _fork(self, parent: Indices, rows_before: int) -> None:
        if not np.array_equal(parent, np.arange(rows_before)):
            self.cache.reorder_cache(self._tensor(parent))
            self.attention.fork(parent)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.network.device)
