"""One function for each thing that a person wants done.

An operation checks its own rules, owns its transaction, records who did it, publishes, and returns a value. It prints
nothing and names no flag. Any number of threads may run operations on one `Site`.
"""
