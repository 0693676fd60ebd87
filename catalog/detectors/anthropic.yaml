kind: llm
description: Anthropic's OpenAI-compatible API; name a model as in anthropic,model=NAME (never run by this project)
model: claude-haiku-4-5
url: https://api.anthropic.com/v1
api_key_env: ANTHROPIC_API_KEY
reasoning_tokens: 2048
output: function  # It ignores response_format.
drop_fields: [seed]
