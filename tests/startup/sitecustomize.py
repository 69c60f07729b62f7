"""Run by each Python that a test starts. The collector takes half the time of importing the SDK."""

import atexit
import gc

gc.set_threshold(200_000)
atexit.register(gc.freeze)
