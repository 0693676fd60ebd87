"""A classifier in 8 bits, through ONNX Runtime."""

import logging
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from filelock import FileLock

from ...core.errors import UserError, first_line
from ...core.hashing import digest
from ...workspace.progress import log
from ...workspace.settings import cache_folder
from ..hub import Pretrained
from .classifier import Classifier, model_and_tokenizer

_INT8 = 4  # ONNX Runtime's code for computing in 8 bits too.


class Quantized(Classifier):
    def __init__(self, source: Pretrained, max_length: int | None) -> None:
        model, tokenizer = model_and_tokenizer(source, torch.float32)
        super().__init__(model, tokenizer, max_length)
        path = (
            cache_folder()
            / "onnx"
            / f"{digest([source.fingerprint(), version('onnxruntime')])[:20]}.onnx"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _convert(model, tokenizer, path)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(
            path, options, providers=["CPUExecutionProvider"]
        )

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """A text at a time, so that the exported graph needs no attention mask."""
        ids, lengths = batch["input_ids"].numpy(), batch["attention_mask"].sum(dim=1).tolist()
        each = ({"input_ids": ids[row : row + 1, :n]} for row, n in enumerate(lengths))
        return torch.cat([torch.from_numpy(self.session.run(None, inputs)[0]) for inputs in each])


class _Logits(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids).logits


def _convert(model: Any, tokenizer: Any, path: Path) -> None:
    import onnx
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    log.info("Converting the model to 8 bits. This happens once.")
    example = tokenizer("An example text.", return_tensors="pt")["input_ids"]
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
        warnings.catch_warnings(action="ignore"),
    ):
        exported, draft = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        logging.disable(logging.WARNING)  # Both steps log advice that does not apply.
        try:
            axes = {"input_ids": {1: "tokens"}}
            torch.onnx.export(
                _Logits(model).eval(),
                (example,),
                exported,
                input_names=["input_ids"],
                dynamic_axes=axes,
                dynamo=False,
            )
            # A scale for each block: one for a whole tensor is faster, and changed 3% of labels.
            quantizer = MatMulNBitsQuantizer(
                onnx.load(exported), bits=8, block_size=128, is_symmetric=True, accuracy_level=_INT8
            )
            quantizer.process()
            quantizer.model.save_model_to_file(str(draft))  # pyright: ignore[reportAttributeAccessIssue]
        except RuntimeError as error:
            raise UserError(
                f"This model cannot be converted to ONNX: {first_line(error)}"
            ) from None
        finally:
            logging.disable(logging.NOTSET)
        draft.replace(path)
