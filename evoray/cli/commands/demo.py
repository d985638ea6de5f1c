"""evoray demo"""

from functools import partial

import evoray as er
from evoray.cli.commands.select import paragraphs
from evoray.cli.options import Cluster, Json, Out, Seed
from evoray.cli.output import finish


def command(
    seed: Seed = 0, cluster: Cluster = "local", out: Out = None, as_json: Json = False
) -> None:
    """Select a panel from Golub's leukaemia data on an embedded Ray. Needs no network.

    Example: evoray demo --out demo-run
    """

    study = er.studies.study_panel(er.datasets.load_demo(), seed=seed, cluster=cluster, run_dir=out)
    finish(study, partial(paragraphs, bool(out)), out, as_json)
