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
from typing import Any, NamedTuple
from unittest.mock import patch

# Import the repository as `affectbench`, without installing it.
package = types.ModuleType("affectbench")
package.__path__ = [str(Path(__file__).parents[1])]
sys.modules["affectbench"] = package

# ruff: noqa: E402
import numpy as np
import tokenizers
import torch
import transformers
from scipy import sparse

from affectbench.core.errors import UserError
from affectbench.models.encoders import batching, resuming, training_loop
from affectbench.models.encoders.classifier import Classifier
from affectbench.models.encoders.devices import compute_dtype, half_precision, move_to_device
from affectbench.models.encoders.lora import with_new_adapters
from affectbench.models.encoders.pooling import Pooling
from affectbench.models.encoders.recipe import Recipe
from affectbench.models.encoders.tokens import tokenize
from affectbench.models.llm.label_scoring import LabelScorer
from affectbench.models.llm.sampling import gumbel
from affectbench.models.supervised.kernel_ridge import KernelOperator, fit_kernel_ridge
from affectbench.workspace.machine import free_gpu_memory

HAS_GPU = torch.cuda.is_available()
CPU = torch.device("cpu")
DEVICE = torch.device("cuda") if HAS_GPU else CPU
HALF = compute_dtype("bfloat16", DEVICE)
TARGET_SPEEDUP = 2
LABELS = 6
MAX_TOKENS = 128
TINY = {
    "vocab_size": 3000,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
XLM_R_BASE = {"vocab_size": 250_002, "max_position_embeddings": 514}
SMOLLM2_360M = {
    "vocab_size": 49_152,
    "hidden_size": 960,
    "intermediate_size": 2560,
    "num_hidden_layers": 32,
    "num_attention_heads": 15,
    "num_key_value_heads": 5,
}
VERDICTS = {True: "met", False: "MISSED", None: "ran"}


class Check(NamedTuple):
    """One row of the printed table."""

    name: str
    is_met: bool | None
    """None where only a GPU could tell."""
    detail: str


def random_texts(count: int) -> list[str]:
    """Return texts of random words with the lengths of posts: mostly short, with a long tail."""
    random = np.random.default_rng(0)
    letters = list("abcdefgilmnoprstuv")
    words = np.array(["".join(random.choice(letters, index % 7 + 2)) for index in range(5000)])
    lengths = np.clip(random.lognormal(2.8, 0.7, count), 2, 100).astype(int)
    return [" ".join(words[random.zipf(1.2, length) % len(words)]) for length in lengths]


def train_tokenizer(texts: list[str]) -> Any:
    """Return a small BPE tokenizer with RoBERTa's special tokens."""
    special = {
        "bos_token": "<s>",
        "pad_token": "<pad>",
        "eos_token": "</s>",
        "mask_token": "<mask>",
    }
    bpe = tokenizers.Tokenizer(tokenizers.models.BPE())
    bpe.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=3000, special_tokens=list(special.values()), show_progress=False
    )
    bpe.train_from_iterator(texts, trainer)
    bpe.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe, model_max_length=MAX_TOKENS, **special
    )


TEXTS = random_texts(20_000 if HAS_GPU else 200)
GOLD = (np.random.default_rng(0).random((len(TEXTS), LABELS)) < 0.2).astype(np.int8)
TOKENIZER = train_tokenizer(TEXTS)
FEW_TEXTS = TEXTS[:48]


def random_model(model_class: Any, config_class: Any, shape: dict[str, int], **options: Any) -> Any:
    """Return a model with random weights. Without a GPU, its shape is tiny."""
    torch.manual_seed(0)
    task = {"num_labels": LABELS, "problem_type": "multi_label_classification", "pad_token_id": 1}
    config = config_class(**(shape if HAS_GPU else TINY), **task, **options)
    return model_class.from_config(config, dtype=torch.float32)


CLASSIFIER = transformers.AutoModelForSequenceClassification
WITHOUT_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
ENCODER = random_model(CLASSIFIER, transformers.XLMRobertaConfig, XLM_R_BASE, **WITHOUT_DROPOUT)
DECODER = random_model(CLASSIFIER, transformers.LlamaConfig, SMOLLM2_360M)


def copy_to(device: torch.device, model: Any = ENCODER, dtype: torch.dtype = torch.float32) -> Any:
    """Return a copy of a model on a device."""
    return move_to_device(copy.deepcopy(model), device).to(dtype)


def check_close(name: str, actual: Any, expected: Any, tolerance: float) -> Check:
    """Check the largest difference, relative to the largest expected value."""
    expected = np.asarray(expected)
    gap = np.abs(np.asarray(actual) - expected).max() / np.abs(expected).max()
    return Check(name, bool(gap <= tolerance), f"differs by {gap:.1e} of the largest value")


def only_judged_on_gpu(check: Check) -> Check:
    """Remove a check's verdict if there is no GPU."""
    return check if HAS_GPU else check._replace(is_met=None)


def seconds(work: Callable[[], Any]) -> float:
    """Time some work, including what it leaves running on the GPU."""
    if HAS_GPU:
        torch.cuda.synchronize()
    started = time.perf_counter()
    work()
    if HAS_GPU:
        torch.cuda.synchronize()
    return time.perf_counter() - started


def fit(model: Any, count: int, folder: str | None = None, **settings: Any) -> list[float]:
    """Train for one epoch on the first texts, and return the losses."""
    recipe = Recipe(epochs=1, **settings)
    with TemporaryDirectory() as scratch:
        return training_loop.fit(
            model, TOKENIZER, TEXTS[:count], GOLD[:count], recipe, Path(folder or scratch)
        )


def classifier_agreement() -> Iterator[Check]:
    """Compare batched logits on the device with those of single texts on the CPU."""
    for name, model in (("An encoder", ENCODER), ("A decoder", DECODER)):
        inputs = [TOKENIZER(text, truncation=True, return_tensors="pt") for text in FEW_TEXTS]
        with torch.inference_mode():
            expected = torch.cat([model.eval()(**single).logits for single in inputs])
        for dtype, tolerance in ((torch.float32, 1e-3), (HALF, 0.1)):
            classifier = Classifier(copy_to(DEVICE, model, dtype), TOKENIZER, MAX_TOKENS)
            logits, _ = classifier.logits(FEW_TEXTS)
            yield check_close(
                f"{name} in {dtype}, against single texts", logits, expected, tolerance
            )


def blend_agreement() -> Iterator[Check]:
    """Compare pooled vectors and kernel ridge regression on the device with those on the CPU."""

    def vectors(device: torch.device, dtype: torch.dtype) -> np.ndarray:
        pooling = Pooling(copy_to(device, ENCODER.base_model, dtype), TOKENIZER, 100)
        return pooling.vectors(FEW_TEXTS, [1, 2], "me {mask}", [2])[0]

    yield check_close("Pooled vectors", vectors(DEVICE, HALF), vectors(CPU, torch.float32), 0.1)

    count = 8000 if HAS_GPU else 100
    rows = np.arange(count)
    ngrams = sparse.random(count, 20_000, 0.01, "csr", rng=0) / 8
    dense = np.random.default_rng(0).normal(size=(count, 6144)).astype(np.float32) / 80

    def held_out_margins(device: torch.device) -> np.ndarray:
        kernel = KernelOperator(ngrams, [dense], device)(rows, rows)
        return fit_kernel_ridge(kernel, GOLD[:count] - 0.2, rows % 5, 2.5)[1]

    check = check_close(
        "The blend's algebra", held_out_margins(DEVICE), held_out_margins(CPU), 1e-2
    )
    timing = f"{seconds(partial(held_out_margins, DEVICE)):.1f} s for {count:,} texts"
    yield only_judged_on_gpu(check._replace(detail=f"{check.detail}; {timing}"))


def llm_agreement() -> Iterator[Check]:
    """Compare sampling noise and label likelihoods on the device with those on the CPU."""
    keys = torch.tensor([[1, 2], [2**32 - 1, 7]])
    noise = gumbel(keys.to(DEVICE), 50_000).cpu()
    yield only_judged_on_gpu(check_close("Sampling noise", noise, gumbel(keys, 50_000), 1e-2))

    llm = random_model(transformers.AutoModelForCausalLM, transformers.LlamaConfig, SMOLLM2_360M)
    prompts = TOKENIZER(FEW_TEXTS[:8])["input_ids"]

    @torch.inference_mode()
    def likelihoods(device: torch.device, dtype: torch.dtype) -> list[Any]:
        scorer = LabelScorer(copy_to(device, llm.eval(), dtype), TOKENIZER)
        return [answer.likelihoods for answer in scorer.answers(prompts, ["fed", "mad"])]

    expected = likelihoods(CPU, torch.float32)
    yield check_close("Label scoring", likelihoods(DEVICE, HALF), expected, 0.1)


def resumption() -> Iterator[Check]:
    """Check that an interrupted training ends with the losses of an uninterrupted one."""
    expected = fit(copy_to(DEVICE), 96)
    yield check_resumes("A killed training resumes", DEVICE, half_precision(DEVICE), expected)
    yield check_resumes("A CPU's training resumes in float16", CPU, torch.float16, expected)


def check_resumes(
    name: str, first_device: torch.device, half_type: torch.dtype | None, expected: list[float]
) -> Check:
    """Interrupt a training at its second step, and resume it on `DEVICE` in this 16-bit type."""
    real_loss = training_loop.masked_loss
    steps = 0

    def interrupting_loss(*arguments: Any) -> torch.Tensor:
        nonlocal steps
        steps += 1
        if steps == 2:
            raise KeyboardInterrupt
        return real_loss(*arguments)

    with (
        TemporaryDirectory() as folder,
        patch.object(training_loop, "masked_loss", interrupting_loss),
    ):
        with patch.object(resuming, "CHECKPOINT_SECONDS", 0), suppress(KeyboardInterrupt):
            fit(copy_to(first_device), 96, folder)
        with patch.object(training_loop, "half_precision", lambda _: half_type):
            check = check_close(name, fit(copy_to(DEVICE), 96, folder), expected, 0.02)
    repeats_one_step = steps == len(expected) + 1
    return check._replace(is_met=check.is_met and repeats_one_step)


@contextmanager
def limited_memory(
    megabytes: int, owner: Any, method: str, fails: Callable[..., bool]
) -> Iterator[None]:
    """Leave a GPU only this much free memory. On a CPU, make the method run out when `fails`."""
    if HAS_GPU:
        free_gpu_memory()
        max_bytes = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(max_bytes / torch.cuda.mem_get_info()[1])
        try:
            yield
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        return
    real_method = getattr(owner, method)

    def failing_method(*arguments: Any, **named: Any) -> Any:
        if fails(*arguments, **named):
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real_method(*arguments, **named)

    with patch.object(owner, method, failing_method):
        yield


def check_refused(name: str, work: Callable[[], Any]) -> Check:
    """Check that some work ends in a message about memory."""
    try:
        work()
    except UserError as error:
        return Check(name, "memory" in str(error), str(error))
    return Check(name, False, "it did not run out")


def out_of_memory() -> Iterator[Check]:
    """Check that inference copes with little memory, and that other work says what is lacking."""
    classifier = Classifier(copy_to(DEVICE), TOKENIZER, MAX_TOKENS)
    expected, _ = classifier.logits(TEXTS[:2000])
    with limited_memory(150, classifier, "forward", lambda batch: len(batch["input_ids"]) > 3):
        logits, _ = classifier.logits(TEXTS[:2000])
        yield check_close("Inference in little memory", logits, expected, 1e-3)
    with limited_memory(100, torch.nn.Module, "to", lambda *_: True):
        yield check_refused("A model that does not fit", partial(copy_to, DEVICE))
    # There is room for the gradients, but not for AdamW's moments.
    with limited_memory(2200, torch.optim.AdamW, "step", lambda *_: True):
        yield check_refused(
            "An optimiser that does not fit", partial(fit, classifier.model, 16, train_batch_size=4)
        )
    del classifier
    free_gpu_memory()
    if HAS_GPU:
        held = torch.cuda.memory_reserved() / 2**20
        yield Check("Dropped models leave the card", held < 500, f"{held:.0f} MB are held")


def padding() -> Iterator[Check]:
    """Check how much padding the batches for a GPU hold."""
    tokens = tokenize(TOKENIZER, random_texts(2500), MAX_TOKENS)
    padded_sizes = []

    def forward(batch: dict[str, torch.Tensor]) -> torch.Tensor:
        padded_sizes.append(batch["input_ids"].numel())
        return batch["input_ids"][:, :1]

    batching.run_on_tokens(forward, tokens, DEVICE, batching.GPU_LIMITS)
    ratio = sum(padded_sizes) / tokens.lengths.sum()
    yield Check("A card's batches pad little", ratio < 1.2, f"{ratio:.2f} slots for a token")


def peak_operations_per_second() -> float:
    """Measure the device's limit, with products of large matrices."""
    side = 8192 if HAS_GPU else 128
    square = torch.randn(side, side, device=DEVICE, dtype=HALF)

    def ten_products() -> list[torch.Tensor]:
        return [square @ square for _ in range(10)]

    return 20 * side**3 / min(seconds(ten_products) for _ in range(3))


def check_speedup(
    name: str,
    ours: Callable[[], float],
    theirs: Callable[[], float],
    count: int,
    model: Any,
    passes: int,
) -> Check:
    """Compare our time with a peer's, and with the device's limit.

    Args:
        name: The name of the check.
        ours: Does the work our way, and returns its seconds.
        theirs: The same for the peer.
        count: How many of the first texts the work covers.
        model: The model, to count its weights.
        passes: Passes through the model. Each takes two operations for a token and a weight.
    """
    rounds = [(ours(), theirs()) for _ in range(3 if HAS_GPU else 1)]
    speedup = median(peer / own for own, peer in rounds)
    our_seconds = median(own for own, _ in rounds)
    weights = sum(value.numel() for key, value in model.named_parameters() if "embed" not in key)
    token_count = int(tokenize(TOKENIZER, TEXTS[:count], MAX_TOKENS).lengths.sum())
    utilisation = 2 * passes * weights * token_count / our_seconds / peak_operations_per_second()
    detail = (
        f"{speedup:.2f} times, target {TARGET_SPEEDUP}; {count / our_seconds:,.0f} texts a second, "
        f"{utilisation:.0%} of the limit"
    )
    return only_judged_on_gpu(Check(name, speedup >= TARGET_SPEEDUP, detail))


def inference_speed() -> Iterator[Check]:
    """Time inference against a repeat of itself, and against transformers' `pipeline`."""
    model = copy_to(DEVICE, dtype=HALF)
    classifier = Classifier(model, TOKENIZER, MAX_TOKENS)
    classifier.detect(TEXTS[:8])
    ours = partial(seconds, partial(classifier.detect, TEXTS))
    # A real corpus is read once, so what a new shape costs must not hide in a median.
    first = ours()
    repeat = ours()
    name = "Inference on new shapes, against a repeat"
    detail = f"{first / repeat:.2f} times, at most 1.5"
    yield only_judged_on_gpu(Check(name, first <= 1.5 * repeat, detail))

    peer = transformers.pipeline("text-classification", model, tokenizer=TOKENIZER, device=DEVICE)

    def pipeline_seconds(texts: list[str], batch_size: int) -> float:
        return seconds(partial(peer, texts, batch_size=batch_size, truncation=True))

    best_size = min((32, 128, 512), key=partial(pipeline_seconds, TEXTS[:1024]))
    name = f"Inference, against `pipeline` at its best batch size, {best_size}"
    theirs = partial(pipeline_seconds, TEXTS, best_size)
    yield check_speedup(name, ours, theirs, len(TEXTS), model, passes=1)


def our_training_seconds(new_model: Callable[[], Any], count: int, batch_size: int) -> float:
    """Time one epoch of our loop, with its tokenising."""
    return seconds(partial(fit, new_model(), count, train_batch_size=batch_size))


def trainer_seconds(new_model: Callable[[], Any], count: int, batch_size: int) -> float:
    """Time one epoch of `Trainer`, with its tokenising. It pads each batch to its longest text."""
    model = new_model()

    def train(arguments: Any) -> None:
        token_ids = TOKENIZER(TEXTS[:count], truncation=True)["input_ids"]
        rows = zip(token_ids, GOLD.astype(float).tolist(), strict=False)
        data = [{"input_ids": ids, "labels": labels} for ids, labels in rows]
        trainer = transformers.Trainer(
            model, arguments, train_dataset=data, processing_class=TOKENIZER
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()

    with TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            num_train_epochs=1,
            per_device_train_batch_size=batch_size,
            bf16=torch.bfloat16 == HALF,
            fp16=torch.float16 == HALF,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            use_cpu=not HAS_GPU,
        )
        return seconds(partial(train, arguments))


def training_speed() -> Iterator[Check]:
    """Time full fine-tuning and LoRA against transformers' `Trainer`."""

    def adapted_decoder() -> Any:
        return with_new_adapters(copy_to(DEVICE, DECODER, HALF), 16)

    for name, new_model, base, batch_size, steps, passes in (
        ("Fine-tuning", partial(copy_to, DEVICE), ENCODER, 16, 150, 3),
        ("Fine-tuning", partial(copy_to, DEVICE), ENCODER, 128, 100, 3),
        ("LoRA", adapted_decoder, DECODER, 32, 60, 2),
    ):
        count = batch_size * steps if HAS_GPU else 64
        yield check_speedup(
            f"{name} in batches of {batch_size}, against `Trainer`",
            partial(our_training_seconds, new_model, count, batch_size),
            partial(trainer_seconds, new_model, count, batch_size),
            count,
            base,
            passes,
        )


GROUPS = (
    classifier_agreement,
    blend_agreement,
    llm_agreement,
    resumption,
    out_of_memory,
    padding,
    inference_speed,
    training_speed,
)


def despite_errors(checks: Callable[[], Iterator[Check]]) -> Iterator[Check]:
    """Report an error as a missed check, so that the other groups still run."""
    try:
        yield from checks()
    except Exception as error:
        traceback.print_exc()
        yield Check(f"The rest of `{checks.__name__}`", False, type(error).__name__)


def main() -> int:
    """Print all checks as a table, and return 1 if any was missed."""
    transformers.logging.set_verbosity_error()
    machine = torch.cuda.get_device_name() if HAS_GPU else "No card: tiny shapes on the CPU"
    print(f"{machine}\n\n| Check | | |\n|---|---|---|")
    started = time.monotonic()
    missed = 0
    for group in GROUPS:
        for check in despite_errors(group):
            verdict = VERDICTS[check.is_met]
            print(f"| {check.name} | {verdict} | {check.detail} |", flush=True)
            missed += verdict == "MISSED"
        free_gpu_memory()
    print(f"\nIt took {time.monotonic() - started:.0f} s.")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
