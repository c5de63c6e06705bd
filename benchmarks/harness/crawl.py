"""A crawl of a slow site, with the crawler's costs read from outside."""

import threading
from dataclasses import dataclass

from .contenders import Contender
from .jobs import LISTENING, Metrics, Setting
from .process import Failure, Process

DELAY_MS = 500
PAGE_BYTES = 8192


class _ThreadWatch(threading.Thread):
    """Finds the most threads that a process has, looking 20 times a second, in a `with` block."""

    def __init__(self, watched: Process):
        super().__init__()
        self._watched, self._over, self.most = watched, threading.Event(), 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self.join()

    def run(self):
        while True:
            self.most = max(self.most, self._watched.status("Threads"))
            if self._over.wait(0.05):
                return


@dataclass(frozen=True, eq=False)
class Crawl:
    """The crawler and the site share two cores."""

    pages: int
    workload: str = "crawl"

    def run(self, contender: Contender, setting: Setting) -> Metrics:
        pages, delay = (min(self.pages, 100), 5) if setting.quick else (self.pages, DELAY_MS)
        slow_site = [setting.echo_load.with_name("slow_site"), delay]
        command = contender.command(self.workload, 2, pages)
        with Process(slow_site, slice(2), setting.folder) as site:
            url = f"http://127.0.0.1:{site.expect(LISTENING)[1]}"
            with Process(command, slice(2), setting.folder, {"WARM_UP_SITE": url}) as crawler:
                crawler.expect("ready")
                before = crawler.usage()
                with _ThreadWatch(crawler) as threads:
                    crawler.write(url + "\n")
                    metrics = crawler.report()
                cpu_seconds = crawler.usage().cpu_seconds - before.cpu_seconds
                peak = crawler.status("VmHWM") * 1024
        expected = pages * PAGE_BYTES + sum(range(pages))
        if metrics["result"] != expected:
            raise Failure(f"the result is {metrics['result']}, not {expected}")
        return metrics | {
            "size": pages,
            "cpu_seconds": cpu_seconds,
            "peak_bytes": peak,
            "bytes": peak - before.resident_bytes,
            "threads": threads.most,
        }


@dataclass(frozen=True, eq=False)
class TwoCrawls:
    """One after the other, so that their costs can be compared. Metrics are named `small.size`."""

    small: Crawl
    large: Crawl
    workload: str = "crawl"

    def run(self, contender: Contender, setting: Setting) -> Metrics:
        return {
            f"{which}.{name}": value
            for which, job in (("small", self.small), ("large", self.large))
            for name, value in job.run(contender, setting).items()
        }
