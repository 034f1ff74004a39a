"""Every figure of a study, worked out once for all the forms in which a report shows it."""

from thinkpause.studies.data.folder import Folder
from thinkpause.studies.reporting.completeness import Completeness
from thinkpause.studies.reporting.contrasts import comparisons
from thinkpause.studies.reporting.groups import groups, require_known
from thinkpause.studies.reporting.signals import signals
from thinkpause.studies.reporting.summaries import summarize
from thinkpause.studies.reporting.verifier_tables import overlaps
from thinkpause.studies.reporting.votes import vote_curve


class Analysis:
    def __init__(self, folder: Folder) -> None:
        manifest = folder.manifest
        require_known(manifest.group_by, folder.problems.values())
        self.folder, self.results = folder, folder.ordered()
        self.completeness = Completeness(folder, self.results)
        self.arms = summarize(folder, self.results, self.completeness)
        self.comparisons = comparisons(self.arms, manifest.contrasts)
        self.overlaps = overlaps(self.arms)
        self.signals = signals(self.arms)
        self.votes = {arm.name: curve for arm in self.arms if (curve := vote_curve(arm))}
        self.groups = {name: groups(self.arms, name) for name in manifest.group_by}
