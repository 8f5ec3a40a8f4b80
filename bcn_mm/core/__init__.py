"""Errors, atomic writes, format versions, seeding, progress and result records."""
