"""Whether this process has been told to stop."""

import threading

stopping = threading.Event()
