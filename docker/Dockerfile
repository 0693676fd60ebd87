# Built from the repository's root by compose.yaml. It has never been built.
# See docs/guides/run-on-several-machines.md.
FROM python:3.11.11-slim-bookworm AS cpu

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/affectbench
ENV PATH=/opt/affectbench/bin:$PATH
# The dependencies come first, so that a change to the source does not install torch again.
COPY pyproject.toml constraints.txt /tmp/pins/
RUN python -c 'import tomllib; print(*tomllib.load(open("/tmp/pins/pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > /tmp/pins/requirements.txt \
    && pip install --constraint /tmp/pins/constraints.txt --requirement /tmp/pins/requirements.txt \
    && python -m spacy download pt_core_news_lg \
    && python -m spacy download en_core_web_lg
# Mounted, not copied, so that no layer keeps it. Dockerfile.dockerignore lets only the source in.
RUN --mount=type=bind,target=/tmp/source,rw pip install --no-deps /tmp/source

RUN useradd --create-home --uid 10001 affectbench \
    && install -d -o affectbench /workspace /store /cache
ENV AFFECTBENCH_HOME=/workspace AFFECTBENCH_STORE=/store XDG_CACHE_HOME=/cache
USER affectbench
WORKDIR /workspace
ENTRYPOINT ["affectbench"]

# vLLM gets an environment of its own, where affectbench looks for it. Triton needs a C compiler.
FROM cpu AS gpu
USER root
RUN apt-get update && apt-get install -y --no-install-recommends build-essential \
    && rm -r /var/lib/apt/lists/* \
    && python -m venv /opt/affectbench-vllm \
    && /opt/affectbench-vllm/bin/pip install vllm==0.33.0
USER affectbench
