import signal
import threading

from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.site.supervisor import workers


class Command(GoldstdCommand):
    help = "Do the installation's jobs, until Ctrl-C."

    def run(self, *, processes: int = option(1, "Each uses one core.")) -> None:
        stopping = threading.Event()
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: stopping.set())
        with workers(max(1, processes)):
            self.stderr.write("Waiting for jobs (Ctrl-C stops it)")
            while not stopping.wait(0.5):
                pass
