"""The running office: a site, with the threads that work on it while no one is looking."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from badgegate_host.terminal import EXPECTED_ERRORS, explain
from badgegate_office.operations import upkeep
from badgegate_office.operations.records import take_local_reports
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.site import Site
from badgegate_office.service import uploads
from badgegate_office.service.broker import run_broker
from badgegate_office.service.home_assistant import Bridge
from badgegate_office.service.jobs import Jobs
from badgegate_office.service.link import Link
from badgegate_office.service.outbox import Outbox

AUTHOR = "the service"
CHORE_SECONDS = 3600
RECONNECT_SECONDS, WATCH_SECONDS = 1.0, 5.0
_POLL_SECONDS, _OUTBOX_SECONDS = 0.5, 0.25
_PARTING_SECONDS = 5

log = logging.getLogger(__name__)


class Office:
    def __init__(self, site: Site) -> None:
        self.site, self.jobs, self.stopping = site, Jobs(), threading.Event()
        self._own, self._threads = site.acting_as(AUTHOR), list[threading.Thread]()
        self.link, self.home_assistant = Link(self.stopping), Bridge(self.stopping)
        self._local_logs: object = None

    def start(self) -> None:
        self.spawn(self.jobs.run)
        self.repeat(self._take_local_reports, _POLL_SECONDS)
        self.repeat(partial(run_broker, stopping=self.stopping), _POLL_SECONDS)
        self.repeat(self.link.keep, RECONNECT_SECONDS)
        self.repeat(self.link.notice_silence, WATCH_SECONDS)
        self.repeat(self.home_assistant.keep, WATCH_SECONDS)
        self.repeat(Outbox("alerts").send, _OUTBOX_SECONDS)
        self.repeat(Outbox("webhook").send, _OUTBOX_SECONDS)
        for chore in (self._back_up, upkeep.purge_by_retention, uploads.delete_old):
            self.repeat(chore, CHORE_SECONDS)

    def stop(self) -> None:
        """Stop the threads. A job that is cut short loses nothing, since each step is recorded as it is done."""
        self.stopping.set()
        self.jobs.finish()
        deadline = time.monotonic() + _PARTING_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def spawn(self, work: Callable[[], None]) -> None:
        def closing() -> None:
            with self.site:
                work()

        self._threads.append(thread := threading.Thread(target=closing, daemon=True))
        thread.start()

    def repeat(self, chore: Callable[[Site], object], seconds: float) -> None:
        """Do a chore now and then every so many seconds, whatever comes of it. A failure is logged once."""

        def loop() -> None:
            failure = None
            while not self.stopping.is_set():
                try:
                    chore(self._own)
                    failure = None
                except Exception as error:
                    if failure != (failure := explain(error)):
                        log.error("%s", failure, exc_info=not isinstance(error, EXPECTED_ERRORS))
                self.stopping.wait(seconds)

        self.spawn(loop)

    def _back_up(self, site: Site) -> None:
        if upkeep.backup_is_due(site):
            upkeep.back_up(site)

    def _take_local_reports(self, site: Site) -> None:
        """Hear from doors that are being tried in the site's own folders."""
        logs = [site.door_folder(door.name).log_file for door in all_doors(site)]
        if (stamps := [path.stat().st_mtime_ns for path in logs if path.exists()]) != self._local_logs:
            take_local_reports(site)
            self._local_logs = stamps
