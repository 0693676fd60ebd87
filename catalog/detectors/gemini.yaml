kind: llm
description: Google's OpenAI-compatible API; name a model as in gemini,model=NAME (never run by this project)
model: gemini-3.5-flash
url: https://generativelanguage.googleapis.com/v1beta/openai
api_key_env: GEMINI_API_KEY
reasoning_tokens: 2048
drop_fields: [seed]
