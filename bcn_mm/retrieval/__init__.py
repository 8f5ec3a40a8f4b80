"""Text-to-video search: SEA and W2VV++, their video features, the index, and TRECVID scoring."""
