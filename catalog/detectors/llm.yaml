kind: llm
description: Any model at AFFECTBENCH_LLM_URL, named as in llm,model=NAME
model: default
