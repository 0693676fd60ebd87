kind: constant
description: Never predicts an emotion
present: false
