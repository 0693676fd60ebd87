"""Sheets for labelling: writing them, and reading them back.

Writing: `files` chooses the paths, `writing` makes each format, and `instructions` words the rules.

Reading: `filled` holds the steps. `reading` and `blanks` interpret the cells, `matching` finds each
row's text, and `classification` finds the draws that a file answers. Then `corrections` compares
its votes with the stored ones, and `messages` tells the user the outcome.
"""
