"""Format 1 named evoray's classes by the modules that defined them then."""

_SEARCHERS = ("Auto", "CMAES", "DE", "DMO", "EP", "GA", "NSGA2", "PSO", "Random", "TPE")
_CLASSES = {
    "models.baselines": ["BaselineClassifier"],
    "models.boosting.level": ["Level"],
    "models.boosting.parallel": ["ParallelXGBClassifier"],
    "models.clustering.hybrid": ["HybridSVMClassifier"],
    "models.clustering.markov": ["MarkovClustering"],
    "models.networks.epnet": ["EPNetClassifier"],
    "models.networks.mongoose": ["MongooseNetClassifier"],
    "models.networks.shrinkage": ["ShrinkageAutoencoderClassifier"],
    "models.networks.signals": ["GeneSignal"],
    "models.networks.sizing": ["RefillEP"],
    "models.preprocessing.expression": ["ExpressionScaler"],
    "models.preprocessing.ppca": ["PPCA"],
    "models.preprocessing.wiener": ["WienerFilter"],
    "models.proteins.features": ["ProteinFeatures"],
    "models.proteins.membrane": ["MembraneClassifier"],
    "models.proteins.pseaac": ["PseAAC"],
    "models.proteins.trees": ["RareClassTrees"],
    "models.saving.encoding": ["NotSaved"],
    "models.selection.cfs": ["CFS"],
    "models.selection.mrmr": ["MRMR"],
    "models.selection.panel": ["PanelClassifier"],
    "models.selection.selector": ["SearchSelector"],
    "models.tuning.search_cv": ["EvoSearchCV"],
    "search.parameters": ["Choice", "Integer", "Real"],
    "search.spaces": ["Box", "Mixed"],
    "search.subsets": ["Subset"],
    **{f"searchers.{name.lower()}": [name] for name in _SEARCHERS},
}
RENAMED = {f"evoray.{at}:{name}": f"evoray:{name}" for at in _CLASSES for name in _CLASSES[at]}
