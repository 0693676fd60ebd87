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
from .classifier import Classifier, load_model_and_tokenizer

_INT8_ACCURACY_LEVEL = 4  # ONNX Runtime's code for computing in 8 bits too.


class QuantizedClassifier(Classifier):
    """A classifier that is converted to 8-bit ONNX once, cached, and run on the CPU."""

    def __init__(self, source: Pretrained, max_length: int | None) -> None:
        model, tokenizer = load_model_and_tokenizer(source, torch.float32)
        super().__init__(model, tokenizer, max_length)
        cache_key = digest([source.fingerprint(), version("onnxruntime")])[:20]
        path = cache_folder() / "onnx" / f"{cache_key}.onnx"
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _convert_to_int8(model, tokenizer, path)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(
            path, options, providers=["CPUExecutionProvider"]
        )

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """Return a batch's logits, a text at a time, so that the graph needs no attention mask."""
        ids = batch["input_ids"].numpy()
        logits = []
        for row, length in enumerate(batch["attention_mask"].sum(dim=1).tolist()):
            outputs = self.session.run(None, {"input_ids": ids[row : row + 1, :length]})
            logits.append(torch.from_numpy(outputs[0]))
        return torch.cat(logits)


class _LogitsOnly(torch.nn.Module):
    """A classifier with one input and one output, which the ONNX exporter can trace."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids).logits


def _convert_to_int8(model: Any, tokenizer: Any, path: Path) -> None:
    """Export a classifier to ONNX with 8-bit weights. The file appears whole or not at all."""
    import onnx
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    log.info("Converting the model to 8 bits. This happens once.")
    example = tokenizer("An example text.", return_tensors="pt")["input_ids"]
    with (
        tempfile.TemporaryDirectory(dir=path.parent) as folder,
        warnings.catch_warnings(action="ignore"),
    ):
        exported = Path(folder, "float.onnx")
        draft = Path(folder, "int8.onnx")
        logging.disable(logging.WARNING)  # Both steps log advice that does not apply.
        try:
            torch.onnx.export(
                _LogitsOnly(model).eval(),
                (example,),
                exported,
                input_names=["input_ids"],
                dynamic_axes={"input_ids": {1: "tokens"}},
                dynamo=False,
            )
            # A scale for each block: one for a whole tensor is faster, and changed 3% of labels.
            quantizer = MatMulNBitsQuantizer(
                onnx.load(exported),
                bits=8,
                block_size=128,
                is_symmetric=True,
                accuracy_level=_INT8_ACCURACY_LEVEL,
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
