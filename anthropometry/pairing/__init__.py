"""Matching photos to roster entries, by their paths or by capture order."""

lazy from anthropometry.pairing.matching import Pairing, pair_directory
lazy from anthropometry.pairing.record import SubjectRecord
lazy from anthropometry.pairing.sequence_pairing import PhotoSequence, pair_photo_sequence

__all__ = ["Pairing", "PhotoSequence", "SubjectRecord", "pair_directory", "pair_photo_sequence"]
