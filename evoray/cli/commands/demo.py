"""evoray demo"""

from evoray.cli.options import Cluster, Json, Out, Seed


def command(
    seed: Seed = 0, cluster: Cluster = "local", out: Out = None, as_json: Json = False
) -> None:
    """Select a panel from Golub's leukaemia data on an embedded Ray. Needs no network.

    Example: evoray demo --out demo-run
    """
    from evoray.cli.panel_output import show_study
    from evoray.datasets.demo import load_demo
    from evoray.studies.panel_study import study_panel

    study = study_panel(load_demo(), seed=seed, cluster=cluster, run_dir=out)
    show_study(study, out, as_json)
