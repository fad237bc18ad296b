"""Time that passes only in sleep, so that a busy machine makes no difference."""


class Clock:
    """Stands in for the module `time`."""

    def __init__(self):
        self.now_s = 0.0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds
