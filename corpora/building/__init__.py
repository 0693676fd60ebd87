"""The steps that turn the files of a spec into a corpus. `build_corpus` runs them in order."""
