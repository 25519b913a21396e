"""Capture checks: what is wrong with a pair of photos, and how to retake it."""

lazy from anthropometry.quality.pair import check_view, check_views, is_upright_person
lazy from anthropometry.quality.person import check_estimate, check_person

__all__ = ["check_estimate", "check_person", "check_view", "check_views", "is_upright_person"]
