"""The likelihood of each whole label name, from one forward pass for several texts.

The prompts' shared start is computed once and cached. The rest of each prompt and the tree of its
labels' tokens are packed into one sequence, in which a token sees only its own ancestors.
"""

from collections.abc import Sequence
from typing import Any

import torch

from ...core.chat import Answer
from .prefix_cache import PrefixCache

_TOKENS_PER_PASS_ON_CPU = 384
_TOKENS_PER_PASS_ON_GPU = 2048

TokenPath = tuple[int, ...]
"""The token ids of a label, or of its start."""


class LabelScorer:
    """Answers prompts with the most likely of a fixed set of choices, without generating."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.prefix = PrefixCache(model)

    def answers(self, prompts: list[list[int]], choices: Sequence[str]) -> list[Answer]:
        """Return each tokenized prompt's best choice, with likelihoods normalized over the choices."""
        labels = self._tokenize_choices(choices)
        # The inner nodes of the labels' tree, parents first.
        branches = sorted({label[:n] for label in labels for n in range(1, len(label))}, key=len)
        self.prefix.fit(prompts)
        suffixes = [prompt[len(self.prefix.tokens) :] for prompt in prompts]
        log_likelihoods = [
            self._log_likelihoods(pack, branches, labels)
            for pack in self._pack(suffixes, len(branches))
        ]
        likelihoods = torch.cat(log_likelihoods).softmax(1).cpu()
        return [
            Answer(choices[int(row.argmax())], "stop", len(prompt), likelihoods=row.tolist())
            for prompt, row in zip(prompts, likelihoods, strict=True)
        ]

    def _tokenize_choices(self, choices: Sequence[str]) -> list[TokenPath]:
        """Tokenize the choices. If one is the start of another, all get the end token."""
        labels = [
            tuple(self.tokenizer.encode(choice, add_special_tokens=False)) for choice in choices
        ]
        if any(a != b and b[: len(a)] == a for a in labels for b in labels):
            # Otherwise "1" would be at least as likely as "10".
            return [(*label, self.tokenizer.eos_token_id) for label in labels]
        return labels

    def _pack(self, suffixes: list[list[int]], branch_count: int) -> list[list[list[int]]]:
        """Group the suffixes in order, with one group for each forward pass."""
        is_on_cpu = self.model.device.type == "cpu"
        max_tokens = _TOKENS_PER_PASS_ON_CPU if is_on_cpu else _TOKENS_PER_PASS_ON_GPU
        packs: list[list[list[int]]] = [[]]
        for suffix in suffixes:
            if sum(len(packed) + branch_count for packed in packs[-1]) > max_tokens:
                packs.append([])
            packs[-1].append(suffix)
        return packs

    def _log_likelihoods(
        self, suffixes: list[list[int]], branches: list[TokenPath], labels: list[TokenPath]
    ) -> torch.Tensor:
        """Return the log-likelihoods, of shape (suffixes, labels), from one forward pass."""
        tokens, parents, output_positions = _flatten_trees(suffixes, branches)
        visible = _ancestor_mask(parents, len(self.prefix.tokens))
        device = self.model.device
        dtype = self.model.dtype
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        try:
            logits = self.model(
                input_ids=torch.tensor([tokens], device=device),
                attention_mask=mask[None, None].to(device),
                position_ids=(visible.sum(dim=1) - 1)[None].to(device),
                cache=self.prefix.cache,
                use_cache=True,
                logits_to_keep=torch.tensor(output_positions, device=device),
            ).logits
        except RuntimeError:
            self.prefix.clear()
            raise
        self.prefix.crop()

        # The next token's log-probabilities, for each suffix and each node of its tree.
        next_token = logits[0].float().log_softmax(dim=1).view(len(suffixes), len(branches) + 1, -1)
        node_of = {branch: node for node, branch in enumerate([(), *branches])}
        by_label = []
        for label in labels:
            nodes = [node_of[label[:n]] for n in range(len(label))]
            by_label.append(next_token[:, nodes, list(label)].sum(dim=1))
        return torch.stack(by_label, dim=1)


def _flatten_trees(
    suffixes: list[list[int]], branches: list[TokenPath]
) -> tuple[list[int], list[int], list[int]]:
    """Lay out each suffix, followed by the tree of label tokens, in one sequence.

    Returns:
        The tokens; the position of each token's parent, or -1 for the first of a suffix; and the
        positions whose predictions are needed: each suffix's last token, and then its branches.
    """
    tokens: list[int] = []
    parents: list[int] = []
    output_positions: list[int] = []
    for suffix in suffixes:
        parents += [-1, *range(len(tokens), len(tokens) + len(suffix) - 1)]
        tokens += suffix
        position_of: dict[TokenPath, int] = {(): len(tokens) - 1}
        for branch in branches:
            position_of[branch] = len(tokens)
            parents.append(position_of[branch[:-1]])
            tokens.append(branch[-1])
        output_positions += position_of.values()
    return tokens, parents, output_positions


def _ancestor_mask(parents: list[int], prefix_length: int) -> torch.Tensor:
    """Return what each token attends to: the cached prefix, its ancestors and itself."""
    visible = torch.eye(len(parents), dtype=torch.bool)
    for position, parent in enumerate(parents):
        if parent >= 0:
            visible[position] |= visible[parent]
    prefix = torch.ones(len(parents), prefix_length, dtype=torch.bool)
    return torch.cat([prefix, visible], dim=1)
