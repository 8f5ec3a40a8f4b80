"""Result records in, markdown out."""
