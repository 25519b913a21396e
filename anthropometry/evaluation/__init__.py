"""Agreement statistics and plots for estimates against ground-truth tape measurements."""

lazy from anthropometry.evaluation.cohort import join
lazy from anthropometry.evaluation.leaderboard import Leaderboard
lazy from anthropometry.evaluation.plots import bland_altman

__all__ = ["Leaderboard", "bland_altman", "join"]
