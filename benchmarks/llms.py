"""Local label scoring, and requests to an endpoint."""

from collections.abc import Iterator

import numpy as np
import torch

from affectbench.models.llm.local import Local
from affectbench.models.registry import detector_spec
from harness import Row, corpus, loaded, texts_of, timed


def label_scoring() -> Iterator[Row]:
    task, texts = corpus("dair-emotion").task, texts_of("dair-emotion", 32)
    local, prompted = Local(detector_spec("smollm")), loaded("smollm", task, chat=lambda _: None)
    requests = [prompted.request(text) for text in texts]

    def generated(prompt: str) -> str:
        """Three tokens, the fewest that hold a label and its end."""
        tokens = torch.tensor([local.tokens(prompt)])
        return local.tokenizer.decode(
            local.model.generate(tokens, max_new_tokens=3, do_sample=False)[0, tokens.shape[1] :]
        )

    generated(requests[0].prompt)
    said, their_seconds = timed(lambda: [generated(request.prompt) for request in requests])
    answers, seconds = timed(
        lambda: [answer for batch in local.answers(requests, requests[0]) for _, answer in batch]
    )
    same = [
        text.startswith(a.text)
        for text, a in zip(said, answers, strict=True)
        if text.startswith(task.emotions)
    ]
    agreement = f"{sum(same)} equal, of the {len(same)} generated answers that are a label"
    yield Row(
        "Label scoring, against fp32 `generate()`",
        their_seconds / seconds,
        3,
        agreement,
        bool(same) and np.mean(same) >= 0.9,
    )


def requests_in_flight() -> Iterator[Row]:
    from affectbench.detection.stored_chat import StoredChat
    from affectbench.runs.llm_session import llm_session
    from affectbench.runs.run import Run
    from scripted_server import ScriptedServer

    task, texts, delay = corpus("dair-emotion").task, texts_of("dair-emotion", 64 * 21), 1.0
    with ScriptedServer() as server, llm_session() as session:
        detector = loaded(
            f"{server.detector},concurrency=64",
            task,
            chat=lambda spec: StoredChat(spec, Run(None, session)),
        )
        detector.detect(texts[:64])
        server.delay = delay
        found, seconds = timed(lambda: detector.detect(texts[64:]))
    complete = set(found.status) == {"ok"} and len(server.requests) == len(texts)
    yield Row(
        "64 requests in flight, 1 s each, against the ideal rate",
        20 * delay / seconds,
        0.9,
        "each asked once and stored",
        complete,
    )
