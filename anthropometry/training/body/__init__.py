"""Rebuilds the body model: the anny shapes, fitted to the ANSUR II and NHANES surveys."""
