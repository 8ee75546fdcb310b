"""The job that keeps the figures of impact current, so that no report has to wait for a count."""

from graphrec.engine.memory import return_memory
from graphrec.graph.times import MILLISECONDS_A_DAY, now
from graphrec.impact.experiments import SavedExperiments
from graphrec.impact.tally import Tallies
from graphrec.journal.journal import Journal
from graphrec.placements import SavedPlacements
from graphrec.serving.jobs import Job
from graphrec.serving.state_folder import StateFolder

EVERY_SECONDS = 60
CORE_SHARE = 0.05
"""A shop whose count takes long is counted less often."""


class Counting:
    def __init__(self, folder: StateFolder, journal: Journal) -> None:
        self._folder, self._journal, self._tallies = folder, journal, Tallies(journal)
        self._experiments = SavedExperiments(journal, SavedPlacements(journal.documents))
        self._counted: object = None

    def job(self) -> Job:
        return Job(self.run, "the figures of impact grow old", EVERY_SECONDS)

    def run(self) -> None:
        # Another server, or a report, may have counted just now.
        if last := self._tallies.summary():
            pause = max(EVERY_SECONDS / 2, last.cpu_seconds / CORE_SHARE)
            if now() < last.time + 1000 * pause:
                return
        release, experiments = self._folder.require_release(), self._experiments.all()
        [(lists,)] = self._journal.database.read("SELECT sum(lists) FROM list_counts")
        news = (lists, experiments, release.file, self._journal.position())
        state = now() // MILLISECONDS_A_DAY, news if lists or experiments else None
        if state != self._counted:
            self._tallies.count(self._folder.open(release).graph, experiments)
            self._counted = state
            return_memory()
