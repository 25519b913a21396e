"""Erasing everything that a directory holds of one person."""

lazy from anthropometry.erasure.plan import ErasurePlan, erase_person, plan_erasure

__all__ = ["ErasurePlan", "erase_person", "plan_erasure"]
