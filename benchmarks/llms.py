"""Local label scoring, and requests to an endpoint."""

from collections.abc import Iterator

import numpy as np
import torch

from affectbench.models.llm.local import Local
from affectbench.models.registry import detector_spec
from harness import Row, corpus, load_detector, texts_of, timed


def label_scoring() -> Iterator[Row]:
    """Time scoring the labels against generating an answer for one prompt at a time."""
    task = corpus("dair-emotion").task
    texts = texts_of("dair-emotion", 32)
    local = Local(detector_spec("smollm"))
    prompted = load_detector("smollm", task, chat=lambda _: None)
    requests = [prompted.request(text) for text in texts]

    def generate(prompt: str) -> str:
        """Generate three tokens, the fewest that hold a label and its end."""
        tokens = torch.tensor([local.tokens(prompt)])
        output = local.model.generate(tokens, max_new_tokens=3, do_sample=False)
        return local.tokenizer.decode(output[0, tokens.shape[1] :])

    generate(requests[0].prompt)
    generations, their_seconds = timed(lambda: [generate(request.prompt) for request in requests])
    answers, seconds = timed(
        lambda: [answer for batch in local.answers(requests, requests[0]) for _, answer in batch]
    )
    same = [
        text.startswith(answer.text)
        for text, answer in zip(generations, answers, strict=True)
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
    """Compare the rate of stored answers from a slow server with the most that it allows."""
    from affectbench.detection.stored_chat import StoredChat
    from affectbench.runs.llm_session import llm_session
    from affectbench.runs.run import Run
    from scripted_server import ScriptedServer

    task = corpus("dair-emotion").task
    texts = texts_of("dair-emotion", 64 * 21)  # One round to warm up, and 20 to time.
    delay = 1.0
    with ScriptedServer() as server, llm_session() as session:
        detector = load_detector(
            f"{server.detector},concurrency=64",
            task,
            chat=lambda spec: StoredChat(spec, Run(None, session)),
        )
        detector.detect(texts[:64])
        server.delay = delay
        detections, seconds = timed(lambda: detector.detect(texts[64:]))
    complete = set(detections.status) == {"ok"} and len(server.requests) == len(texts)
    yield Row(
        "64 requests in flight, 1 s each, against the ideal rate",
        20 * delay / seconds,
        0.9,
        "each asked once and stored",
        complete,
    )
