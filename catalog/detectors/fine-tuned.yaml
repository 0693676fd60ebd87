kind: fine-tuned
description: Any encoder, named as in fine-tuned,model=NAME; the default is multilingual
model: FacebookAI/xlm-roberta-base
revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
warmup: 0.1
class_weights: square-root
