"""`make bench ARGS=gpu`: the GPU path, on models of true shapes with random weights.

It needs no service, no download and no installed affectbench: only torch, transformers, peft,
scikit-learn, pydantic and rich. Without a card it runs tiny shapes, whose times mean nothing.
"""

import copy
import sys
import time
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

sys.modules["affectbench"] = package = types.ModuleType("affectbench")
package.__path__ = [str(Path(__file__).parents[1])]

# ruff: noqa: E402
import numpy as np
import tokenizers
import torch
import transformers
from scipy import sparse

from affectbench.core.errors import UserError
from affectbench.models.encoders import batching, resuming, training_loop
from affectbench.models.encoders.classifier import Classifier
from affectbench.models.encoders.devices import half_precision, placed, working_type
from affectbench.models.encoders.lora import with_new_adapters
from affectbench.models.encoders.pooling import Pooling
from affectbench.models.encoders.recipe import Recipe
from affectbench.models.encoders.tokens import tokenize
from affectbench.models.llm.label_scoring import LabelScorer
from affectbench.models.llm.sampling import gumbel
from affectbench.models.supervised.algebra import KernelOperator, solve
from affectbench.workspace.machine import free_gpu_memory

HAS_CARD, CPU = torch.cuda.is_available(), torch.device("cpu")
DEVICE = torch.device("cuda") if HAS_CARD else CPU
HALF, TARGET, LABELS, LIMIT = working_type("bfloat16", DEVICE), 2, 6, 128
TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
XLM_R_BASE = {"vocab_size": 250_002, "max_position_embeddings": 514}
SMOLLM2_360M = {
    **{"vocab_size": 49_152, "hidden_size": 960, "intermediate_size": 2560},
    **{"num_hidden_layers": 32, "num_attention_heads": 15, "num_key_value_heads": 5},
}
VERDICTS = {True: "met", False: "MISSED", None: "ran"}
Check = tuple[str, bool | None, str]
"""Its name, whether it is met, and what was seen. None where only a card could tell."""


def made_up_texts(count: int) -> list[str]:
    """Of the lengths of posts: mostly short, with a long tail."""
    random = np.random.default_rng(0)
    words = np.array(
        ["".join(random.choice(list("abcdefgilmnoprstuv"), n % 7 + 2)) for n in range(5000)]
    )
    lengths = np.clip(random.lognormal(2.8, 0.7, count), 2, 100).astype(int)
    return [" ".join(words[random.zipf(1.2, n) % len(words)]) for n in lengths]


def made_up_tokenizer(texts: list[str]) -> Any:
    core, special = (
        tokenizers.Tokenizer(tokenizers.models.BPE()),
        ["<s>", "<pad>", "</s>", "<mask>"],
    )
    core.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    options = {"vocab_size": 3000, "special_tokens": special, "show_progress": False}
    core.train_from_iterator(texts, tokenizers.trainers.BpeTrainer(**options))
    core.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    names = dict(zip(("bos_token", "pad_token", "eos_token", "mask_token"), special, strict=True))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, model_max_length=LIMIT, **names
    )


TEXTS = made_up_texts(20_000 if HAS_CARD else 200)
GOLD = (np.random.default_rng(0).random((len(TEXTS), LABELS)) < 0.2).astype(np.int8)
TOKENIZER = made_up_tokenizer(TEXTS)
FEW = TEXTS[:48]


def built(kind: Any, config: Any, shape: dict[str, int], **more: Any) -> Any:
    torch.manual_seed(0)
    shape = shape if HAS_CARD else TINY | {"vocab_size": 3000}
    task = {"num_labels": LABELS, "problem_type": "multi_label_classification", "pad_token_id": 1}
    return kind.from_config(config(**shape, **task, **more), dtype=torch.float32)


CLASSIFIER = transformers.AutoModelForSequenceClassification
WITHOUT_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
ENCODER = built(CLASSIFIER, transformers.XLMRobertaConfig, XLM_R_BASE, **WITHOUT_DROPOUT)
DECODER = built(CLASSIFIER, transformers.LlamaConfig, SMOLLM2_360M)


def on(device: torch.device, model: Any = ENCODER, dtype: torch.dtype = torch.float32) -> Any:
    return placed(copy.deepcopy(model), device).to(dtype)


def close(name: str, found: Any, expected: Any, most: float) -> Check:
    found, expected = np.asarray(found), np.asarray(expected)
    gap = np.abs(found - expected).max() / np.abs(expected).max()
    return name, bool(gap <= most), f"differs by {gap:.1e} of the largest value"


def seconds(work: Callable[[], Any]) -> float:
    wait = torch.cuda.synchronize if HAS_CARD else lambda: None
    wait()
    started = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - started


def fit(model: Any, count: int, folder: str | None = None, **recipe: Any) -> list[float]:
    with TemporaryDirectory() as scratch:
        spec, folder = Recipe(**{"epochs": 1} | recipe), Path(folder or scratch)
        return training_loop.fit(model, TOKENIZER, TEXTS[:count], GOLD[:count], spec, folder)


def on_a_card_only(check: Check) -> Check:
    return check if HAS_CARD else (check[0], None, check[2])


def against_the_cpu() -> Iterator[Check]:
    for name, model in (("An encoder", ENCODER), ("A decoder", DECODER)):
        with torch.inference_mode():
            alone = [
                model.eval()(**TOKENIZER(t, truncation=True, return_tensors="pt")).logits[0]
                for t in FEW
            ]
        for dtype, most in ((torch.float32, 1e-3), (HALF, 0.1)):
            found, _ = Classifier(on(DEVICE, model, dtype), TOKENIZER, LIMIT).logits(FEW)
            yield close(f"{name} in {dtype}, against single texts", found, torch.stack(alone), most)

    def vectors(device: torch.device, dtype: torch.dtype) -> np.ndarray:
        pooling = Pooling(on(device, ENCODER.base_model, dtype), TOKENIZER, 100)
        return pooling.vectors(FEW, [1, 2], "me {mask}", [2])[0]

    yield close("Pooled vectors", vectors(DEVICE, HALF), vectors(CPU, torch.float32), 0.1)

    count, random = 8000 if HAS_CARD else 100, np.random.default_rng(0)
    counts, rows = sparse.random(count, 20_000, 0.01, "csr", rng=0) / 8, np.arange(count)
    dense = random.normal(size=(count, 6144)).astype(np.float32) / 80

    def held_out(device: torch.device) -> np.ndarray:
        kernel = KernelOperator(counts, [dense], [], device)(rows, rows)
        return solve(kernel, GOLD[:count] - 0.2, rows % 5, 2.5)[1]

    name, is_close, said = close("The blend's algebra", held_out(DEVICE), held_out(CPU), 1e-2)
    yield on_a_card_only(
        (name, is_close, f"{said}; {seconds(partial(held_out, DEVICE)):.1f} s for {count:,} texts")
    )

    keys = torch.tensor([[1, 2], [2**32 - 1, 7]])
    yield on_a_card_only(
        close("Sampling noise", gumbel(keys.to(DEVICE), 50_000).cpu(), gumbel(keys, 50_000), 1e-2)
    )
    writer = built(transformers.AutoModelForCausalLM, transformers.LlamaConfig, SMOLLM2_360M).eval()

    @torch.inference_mode()
    def likelihoods(device: torch.device, dtype: torch.dtype) -> list[Any]:
        scorer, prompts = LabelScorer(on(device, writer, dtype), TOKENIZER), TOKENIZER(FEW[:8])
        return [each.likelihoods for each in scorer.answers(prompts["input_ids"], ["fed", "mad"])]

    yield close("Label scoring", likelihoods(DEVICE, HALF), likelihoods(CPU, torch.float32), 0.1)


def resumed() -> Iterator[Check]:
    whole, real = fit(on(DEVICE), 96), training_loop.masked_loss
    for name, first, half in (
        ("A killed training resumes", DEVICE, half_precision(DEVICE)),
        ("A CPU's training resumes in float16", CPU, torch.float16),
    ):
        steps = []

        def counted(*arguments: Any, steps: list[int] = steps) -> torch.Tensor:
            steps.append(1)
            if len(steps) == 2:
                raise KeyboardInterrupt
            return real(*arguments)

        with TemporaryDirectory() as folder, patch.object(training_loop, "masked_loss", counted):
            with patch.object(resuming, "CHECKPOINT_SECONDS", 0), suppress(KeyboardInterrupt):
                fit(on(first), 96, folder)
            with patch.object(training_loop, "half_precision", lambda _, half=half: half):
                name, is_close, said = close(name, fit(on(DEVICE), 96, folder), whole, 0.02)
        yield name, is_close and len(steps) == len(whole) + 1, said


@contextmanager
def with_room_for(
    megabytes: int, owner: Any, method: str, fails: Callable[..., bool]
) -> Iterator[None]:
    """A card really runs out. On a CPU, that method says so when `fails` does."""
    if HAS_CARD:
        free_gpu_memory()
        most = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(most / torch.cuda.mem_get_info()[1])
        try:
            yield
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        return
    real = getattr(owner, method)

    def failing(*arguments: Any, **named: Any) -> Any:
        if fails(*arguments, **named):
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(*arguments, **named)

    with patch.object(owner, method, failing):
        yield


def refused(name: str, work: Callable[[], Any]) -> Check:
    try:
        work()
    except UserError as error:
        return name, "memory" in str(error), str(error)
    return name, False, "it did not run out"


def out_of_memory() -> Iterator[Check]:
    ours = Classifier(on(DEVICE), TOKENIZER, LIMIT)
    expected, _ = ours.logits(TEXTS[:2000])
    with with_room_for(150, ours, "forward", lambda batch: len(batch["input_ids"]) > 3):
        yield close("Inference in little memory", ours.logits(TEXTS[:2000])[0], expected, 1e-3)
    with with_room_for(100, torch.nn.Module, "to", lambda *_: True):
        yield refused("A model that does not fit", partial(on, DEVICE))
    with with_room_for(
        2200, torch.optim.AdamW, "step", lambda *_: True
    ):  # Not for AdamW's moments.
        yield refused(
            "An optimiser that does not fit", partial(fit, ours.model, 16, train_batch_size=4)
        )
    del ours
    free_gpu_memory()
    if HAS_CARD:
        held = torch.cuda.memory_reserved() / 2**20
        yield "Dropped models leave the card", held < 500, f"{held:.0f} MB are held"


def padding() -> Iterator[Check]:
    slots, tokens = [], tokenize(TOKENIZER, made_up_texts(2500), LIMIT)

    def forward(batch: dict[str, torch.Tensor]) -> torch.Tensor:
        slots.append(batch["input_ids"].numel())
        return batch["input_ids"][:, :1]

    batching.run_sorted(forward, tokens, DEVICE, batching.ON_A_CARD)
    ratio = sum(slots) / tokens.lengths.sum()
    yield "A card's batches pad little", ratio < 1.2, f"{ratio:.2f} slots for a token"


def operations_a_second() -> float:
    """The card's limit, as its largest products reach it."""
    side = 8192 if HAS_CARD else 128
    square = torch.randn(side, side, device=DEVICE, dtype=HALF)
    return (
        20 * side**3 / min(seconds(lambda: [square @ square for _ in range(10)]) for _ in range(3))
    )


def raced(
    name: str,
    ours: Callable[[], float],
    theirs: Callable[[], float],
    count: int,
    model: Any,
    passes: int,
) -> Check:
    """Each gives its seconds. A pass takes two operations for each token and each weight of a layer."""
    rounds = [(ours(), theirs()) for _ in range(3 if HAS_CARD else 1)]
    ratio, own = median(b / a for a, b in rounds), median(a for a, _ in rounds)
    weights = sum(p.numel() for key, p in model.named_parameters() if "embed" not in key)
    needed = 2 * passes * weights * int(tokenize(TOKENIZER, TEXTS[:count], LIMIT).lengths.sum())
    said = f"{ratio:.2f} times, target {TARGET}; {count / own:,.0f} texts a second"
    return (
        name,
        ratio >= TARGET if HAS_CARD else None,
        f"{said}, {needed / own / operations_a_second():.0%} of the limit",
    )


def trainer_seconds(model: Any, count: int, size: int) -> float:
    """It pads each batch to its longest text. Both sides pay for tokenising."""

    def train() -> None:
        rows = zip(
            TOKENIZER(TEXTS[:count], truncation=True)["input_ids"],
            GOLD.astype(float).tolist(),
            strict=False,
        )
        data = [{"input_ids": ids, "labels": labels} for ids, labels in rows]
        trainer = transformers.Trainer(
            model, arguments, train_dataset=data, processing_class=TOKENIZER
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()

    with TemporaryDirectory() as folder:
        quiet = {
            "save_strategy": "no",
            "report_to": "none",
            "disable_tqdm": True,
            "use_cpu": not HAS_CARD,
        }
        half = {"bf16": torch.bfloat16 == HALF, "fp16": torch.float16 == HALF}
        arguments = transformers.TrainingArguments(
            folder, num_train_epochs=1, per_device_train_batch_size=size, **half, **quiet
        )
        return seconds(train)


def speeds() -> Iterator[Check]:
    model = on(DEVICE, dtype=HALF)
    ours = Classifier(model, TOKENIZER, LIMIT)
    # A real corpus is read once, so what a new shape costs must not hide in a median.
    ours.detect(TEXTS[:8])
    first, again = (seconds(partial(ours.detect, TEXTS)) for _ in range(2))
    is_close = first <= 1.5 * again if HAS_CARD else None
    yield (
        "Inference on new shapes, against a repeat",
        is_close,
        f"{first / again:.2f} times, at most 1.5",
    )
    theirs = partial(
        transformers.pipeline("text-classification", model, tokenizer=TOKENIZER, device=DEVICE),
        truncation=True,
    )
    size = min(
        (32, 128, 512), key=lambda size: seconds(lambda: theirs(TEXTS[:1024], batch_size=size))
    )
    sides = (partial(ours.detect, TEXTS), partial(theirs, TEXTS, batch_size=size))
    yield raced(
        f"Inference, against `pipeline` at its best batch size, {size}",
        *(partial(seconds, side) for side in sides),
        len(TEXTS),
        model,
        1,
    )

    def adapted() -> Any:
        return with_new_adapters(on(DEVICE, DECODER, HALF), 16)

    for name, new, base, size, steps, passes in (
        ("Fine-tuning", partial(on, DEVICE), ENCODER, 16, 150, 3),
        ("Fine-tuning", partial(on, DEVICE), ENCODER, 128, 100, 3),
        ("LoRA", adapted, DECODER, 32, 60, 2),
    ):
        count = size * steps if HAS_CARD else 64
        yield raced(
            f"{name} in batches of {size}, against `Trainer`",
            lambda new=new, count=count, size=size: seconds(
                partial(fit, new(), count, train_batch_size=size)
            ),
            lambda new=new, count=count, size=size: trainer_seconds(new(), count, size),
            count,
            base,
            passes,
        )


def despite_errors(checks: Callable[[], Iterator[Check]]) -> Iterator[Check]:
    """Report an error as a missed check, so that the other groups still run."""
    try:
        yield from checks()
    except Exception as error:
        traceback.print_exc()
        yield f"The rest of `{checks.__name__}`", False, type(error).__name__


def main() -> int:
    transformers.logging.set_verbosity_error()
    print(
        torch.cuda.get_device_name() if HAS_CARD else "No card: tiny shapes on the CPU", end="\n\n"
    )
    print("| Check | | |\n|---|---|---|")
    started, missed = time.monotonic(), 0
    for checks in (against_the_cpu, resumed, out_of_memory, padding, speeds):
        for name, is_met, said in despite_errors(checks):
            print(f"| {name} | {VERDICTS[is_met]} | {said} |", flush=True)
            missed += VERDICTS[is_met] == "MISSED"
        free_gpu_memory()
    print(f"\nIt took {time.monotonic() - started:.0f} s.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
