"""`paddle.optimizer`, its schedulers, and the regularizers and clips that it takes."""
