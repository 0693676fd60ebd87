"""A third party's detector, found by entry point: the lexicon, slowed so that it can be interrupted."""

import os
import time
from pathlib import Path

from affectbench.models.lexicons.lexicon import Lexicon, LexiconSpec


class SlowSpec(LexiconSpec):
    seconds: float = 0
    needs_gpu: bool = False

    @property
    def uses_gpu(self):
        return self.needs_gpu

    requires_gpu = uses_gpu

    def load(self, context):
        return Slow(self, context.task)


class Slow(Lexicon):
    def detect(self, texts):
        if folder := os.environ.get("SLOW_PLUGIN_TRACE"):
            Path(folder, str(os.getpid())).write_text(os.environ.get("AFFECTBENCH_POOL", ""))
            while Path(folder, "hold").exists():
                time.sleep(0.05)
        if record := os.environ.get("SLOW_PLUGIN_BATCHES"):
            with Path(record).open("a") as file:
                print(len(texts), file=file)
        time.sleep(self.spec.seconds)
        return super().detect(texts)
