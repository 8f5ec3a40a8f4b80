"""Text-to-video search: SEA and W2VV++, their training, the index, and TRECVID scoring."""
