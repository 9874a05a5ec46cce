"""TopicExpan's model, its training, and the clustering of what it generates."""
