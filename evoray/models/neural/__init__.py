"""Neural classifiers, sized and tuned by search."""
