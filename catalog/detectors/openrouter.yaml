kind: llm
description: OpenRouter; name a model as in openrouter,model=NAME (never run by this project)
model: openai/gpt-5.4-mini
url: https://openrouter.ai/api/v1
api_key_env: OPENROUTER_API_KEY
reasoning_tokens: 2048
