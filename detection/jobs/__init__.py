"""Detection jobs: the texts that a detector has yet to see, in resumable batches."""
