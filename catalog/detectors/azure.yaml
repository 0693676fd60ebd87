kind: llm
description: Azure OpenAI, with url=https://RESOURCE.openai.azure.com/openai/v1 and a deployment as the model (never run by this project)
model: your-deployment
url: https://your-resource.invalid/openai/v1
api_key_env: AZURE_OPENAI_API_KEY
api_key_hosts: ["*.openai.azure.com", "*.services.ai.azure.com", "*.cognitiveservices.azure.com"]
reasoning_tokens: 2048
rename_fields: {max_tokens: max_completion_tokens}
