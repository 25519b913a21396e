"""General learners, each with its fit beside its prediction."""
