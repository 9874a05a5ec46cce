"""The config's section about TopicExpan."""

from taxoloom.config.base import Section


class TopicExpan(Section):
    pass
