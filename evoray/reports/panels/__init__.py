"""The plots and the page of a gene panel."""
