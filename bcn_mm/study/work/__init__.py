"""What the jobs call. A job's key covers the whole file of its function, so each kind of work has its own.

Planning imports these files, and must not wait for torch: what needs that is imported inside the functions.
"""
