kind: constant
description: Predicts every emotion for every text
present: true
