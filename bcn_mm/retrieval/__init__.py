"""Text-to-video search models: SEA and W2VV++, their training, and TRECVID scoring."""
