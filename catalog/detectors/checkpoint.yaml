kind: checkpoint
description: Any ready text classifier, named as in checkpoint,model=NAME; the default tells positive from negative
model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
revision: 714eb0fa89d2f80546fda750413ed43d93601a13
