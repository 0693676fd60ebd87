kind: llm
description: GPT-3.5 with function calling, from paper B; needs OPENAI_API_KEY (never run by this project)
model: gpt-3.5-turbo-0125
url: https://api.openai.com/v1
api_key_env: OPENAI_API_KEY
output: function
# Dollars for a million tokens. Check them against the current price list.
input_price: 0.5
output_price: 1.5
