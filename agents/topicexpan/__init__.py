"""TopicExpan: documents get seed labels, a model trains on them, and its phrases for missing topics are clustered."""
