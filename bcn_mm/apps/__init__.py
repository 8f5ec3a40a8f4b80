"""What a user runs on their own clips, each whole in one place."""
