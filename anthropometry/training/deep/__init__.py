"""Training the deep regressor. It needs the `train` extra."""
