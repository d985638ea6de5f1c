"""A plot as a description, which matplotlib draws for files and plotly.js for a page."""
