"""Result records in, tables, figures and verdicts out."""
