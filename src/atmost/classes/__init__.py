"""Hypothesis classes and their exact learners."""
