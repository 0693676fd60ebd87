"""The steps that turn the files of a spec into a corpus. `build.py` runs them in order."""
