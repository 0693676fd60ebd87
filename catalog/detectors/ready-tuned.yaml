extends: ready
kind: blend
description: The blend, started from ready; the first to try with up to a few thousand labels
