kind: llm
description: OpenAI's API; name a model as in openai,model=NAME (never run by this project)
model: gpt-5.4-mini
url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
reasoning_tokens: 2048
rename_fields: {max_tokens: max_completion_tokens}
