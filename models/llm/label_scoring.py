"""The likelihood of each whole label name, from one forward pass for several texts.

The prompts' shared start is computed once and cached. The rest of each prompt and the tree of its
labels' tokens are packed into one sequence, in which a token sees only its own ancestors.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
from transformers import DynamicCache

from ...core.chat import Answer

_TOKENS_PER_PASS, _TOKENS_PER_PASS_ON_A_CARD = 384, 2048


def _shared_start(rows: list[list[int]]) -> list[int]:
    return [column[0] for column in takewhile(lambda c: len(set(c)) == 1, zip(*rows, strict=False))]


class LabelScorer:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self.prefix: list[int] = []
        self.cache = DynamicCache()

    def answers(self, prompts: list[list[int]], choices: Sequence[str]) -> list[Answer]:
        labels = [
            tuple(self.tokenizer.encode(choice, add_special_tokens=False)) for choice in choices
        ]
        if any(a != b and b[: len(a)] == a for a in labels for b in labels):
            # Otherwise "1" would be at least as likely as "10".
            labels = [(*label, self.tokenizer.eos_token_id) for label in labels]
        branches = sorted({label[:n] for label in labels for n in range(1, len(label))}, key=len)
        self._cache_prefix(_shared_start([prompt[:-1] for prompt in prompts]))

        packs: list[list[list[int]]] = [[]]
        most = _TOKENS_PER_PASS if self.model.device.type == "cpu" else _TOKENS_PER_PASS_ON_A_CARD
        for prompt in prompts:
            if sum(len(p) + len(branches) for p in packs[-1]) > most:
                packs.append([])
            packs[-1].append(prompt[len(self.prefix) :])
        sums = [self._log_likelihoods(pack, branches, labels) for pack in packs]
        shares = torch.cat(sums).softmax(1).cpu()
        return [
            Answer(choices[int(row.argmax())], "stop", len(prompt), likelihoods=row.tolist())
            for prompt, row in zip(prompts, shares, strict=True)
        ]

    def _cache_prefix(self, prefix: list[int]) -> None:
        kept = len(_shared_start([self.prefix, prefix]))
        self._crop(kept)
        self.prefix = prefix[:kept]
        if kept < len(prefix):
            new = torch.tensor([prefix[kept:]], device=self.model.device)
            self.model(input_ids=new, cache=self.cache, use_cache=True, logits_to_keep=1)
        self.prefix = prefix

    def _crop(self, length: int) -> None:
        if not length:
            self.cache = DynamicCache()
        elif (extra := self.cache.get_seq_length() - length) > 0:
            self.cache.crop(-extra)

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
        sees = torch.cat([torch.ones(len(tokens), len(self.prefix), dtype=torch.bool), sees], dim=1)
        device, precision = self.model.device, self.model.dtype
        mask = torch.zeros(sees.shape, dtype=precision).masked_fill(
            ~sees, torch.finfo(precision).min
        )
        try:
            logits = self.model(
                input_ids=torch.tensor([tokens], device=device),
                attention_mask=mask[None, None].to(device),
                position_ids=(sees.sum(dim=1) - 1)[None].to(device),
                cache=self.cache,
                use_cache=True,
                logits_to_keep=torch.tensor(outputs, device=device),
            ).logits
        except RuntimeError:
            self.prefix, self.cache = [], DynamicCache()  # Its layers may now differ in length.
            raise
        self._crop(len(self.prefix))
        following = logits[0].float().log_softmax(dim=1).view(len(suffixes), len(branches) + 1, -1)
        row = {branch: index for index, branch in enumerate([(), *branches])}
        sums = [
            following[:, [row[label[:n]] for n in range(len(label))], list(label)].sum(dim=1)
            for label in labels
        ]
        return torch.stack(sums, dim=1)
