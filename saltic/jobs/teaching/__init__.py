"""Teaching a collection its own classes: from a folder, from picked pictures or from clusters.

These functions store annotators. The pictures are then pending for them, as for any other.
"""

from saltic.annotator.taught import UNCLASSIFIED, Method
from saltic.jobs.teaching.clusters import Cluster, Clustering, cluster, name_clusters
from saltic.jobs.teaching.doubts import Suggestion, doubtful
from saltic.jobs.teaching.evaluation import Evaluation, evaluate
from saltic.jobs.teaching.roster import Summary, delete, summaries, summary
from saltic.jobs.teaching.training import Lesson, retrain, teach, train

__all__ = [
    "UNCLASSIFIED",
    "Cluster",
    "Clustering",
    "Evaluation",
    "Lesson",
    "Method",
    "Suggestion",
    "Summary",
    "cluster",
    "delete",
    "doubtful",
    "evaluate",
    "name_clusters",
    "retrain",
    "summaries",
    "summary",
    "teach",
    "train",
]
