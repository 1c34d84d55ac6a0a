"""Pictures of what a model does: the page of `eval --report` and the plot of `predict --plot`."""
