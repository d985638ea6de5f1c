"""Pick a ten-gene panel for Golub's leukaemia data, and measure it on unseen samples."""

import evoray as er

data = er.datasets.load_demo()
model = er.models.PanelClassifier(max_features=10)

# The genes are selected anew in every fold, so this estimates the accuracy of the panel below.
evaluation = er.evaluate(model, data.X, data.y, positive="AML")
print(evaluation.table.round(3))

model.fit(data.X, data.y)
print(evaluation.gene_frequencies.reindex(model.genes_, fill_value=0).round(2))

# New samples need only the panel's genes.
print(model.predict_proba(data.X[model.genes_].tail(3)).round(3))
