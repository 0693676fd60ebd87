"""The likelihood of each whole label name, from one forward pass for several texts.

The prompts' shared start is computed once and cached. The rest of each prompt and the tree of its
labels' tokens are packed into one sequence, in which a token sees only its own ancestors.
"""

from collections.abc import Sequence
from typing import Any

import torch

from ...core.chat import Answer
from .prefix_cache import PrefixCache

_TOKENS_PER_PASS, _TOKENS_PER_PASS_ON_A_CARD = 384, 2048


class LabelScorer:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer, self.prefix = model, tokenizer, PrefixCache(model)

    def answers(self, prompts: list[list[int]], choices: Sequence[str]) -> list[Answer]:
        labels = [
            tuple(self.tokenizer.encode(choice, add_special_tokens=False)) for choice in choices
        ]
        if any(a != b and b[: len(a)] == a for a in labels for b in labels):
            # Otherwise "1" would be at least as likely as "10".
            labels = [(*label, self.tokenizer.eos_token_id) for label in labels]
        branches = sorted({label[:n] for label in labels for n in range(1, len(label))}, key=len)
        self.prefix.fit(prompts)

        packs: list[list[list[int]]] = [[]]
        most = _TOKENS_PER_PASS if self.model.device.type == "cpu" else _TOKENS_PER_PASS_ON_A_CARD
        for prompt in prompts:
            if sum(len(p) + len(branches) for p in packs[-1]) > most:
                packs.append([])
            packs[-1].append(prompt[len(self.prefix.tokens) :])
        sums = [self._log_likelihoods(pack, branches, labels) for pack in packs]
        shares = torch.cat(sums).softmax(1).cpu()
        return [
            Answer(choices[int(row.argmax())], "stop", len(prompt), likelihoods=row.tolist())
            for prompt, row in zip(prompts, shares, strict=True)
        ]

    def _log_likelihoods(
        self,
        suffixes: list[list[int]],
        branches: list[tuple[int, ...]],
        labels: list[tuple[int, ...]],
    ) -> torch.Tensor:
        tokens, parents, outputs = [], [], []
        for suffix in suffixes:
            parents += [-1, *range(len(tokens), len(tokens) + len(suffix) - 1)]
            tokens += suffix
            place: dict[tuple[int, ...], int] = {(): len(tokens) - 1}
            for branch in branches:
                place[branch] = len(tokens)
                parents.append(place[branch[:-1]])
                tokens.append(branch[-1])
            outputs += place.values()
        sees = torch.eye(len(tokens), dtype=torch.bool)
        for at, parent in enumerate(parents):
            if parent >= 0:
                sees[at] |= sees[parent]
        sees = torch.cat(
            [torch.ones(len(tokens), len(self.prefix.tokens), dtype=torch.bool), sees], dim=1
        )
        device, precision = self.model.device, self.model.dtype
        mask = torch.zeros(sees.shape, dtype=precision).masked_fill(
            ~sees, torch.finfo(precision).min
        )
        try:
            logits = self.model(
                input_ids=torch.tensor([tokens], device=device),
                attention_mask=mask[None, None].to(device),
                position_ids=(sees.sum(dim=1) - 1)[None].to(device),
                cache=self.prefix.cache,
                use_cache=True,
                logits_to_keep=torch.tensor(outputs, device=device),
            ).logits
        except RuntimeError:
            self.prefix.clear()
            raise
        self.prefix.crop()
        following = logits[0].float().log_softmax(dim=1).view(len(suffixes), len(branches) + 1, -1)
        row = {branch: index for index, branch in enumerate([(), *branches])}
        sums = [
            following[:, [row[label[:n]] for n in range(len(label))], list(label)].sum(dim=1)
            for label in labels
        ]
        return torch.stack(sums, dim=1)
