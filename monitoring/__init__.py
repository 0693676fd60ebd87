"""Detecting drift without labels: whether a corpus's new texts differ from the earlier ones.

`measure`, and `predict` on a corpus, take these steps once the detector has run:

1. `batches.py` finds the texts that came since the last check, and takes a sample of them.
2. `features.py` reads the detector's scores of each batch's sample, its lengths and its language.
3. `statistics.py` compares the new batch's means with those of the earlier batches.
4. `checking.py` stores the tests. `alerts.py` words the alert, and draws a sample to confirm it.

A drift is a change in a detector's output or in the texts. Only labels can measure a share.
"""
