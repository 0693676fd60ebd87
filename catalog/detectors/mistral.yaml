kind: llm
description: Mistral's API; name a model as in mistral,model=NAME (never run by this project)
model: mistral-small-latest
url: https://api.mistral.ai/v1
api_key_env: MISTRAL_API_KEY
reasoning_tokens: 2048
rename_fields: {seed: random_seed}
