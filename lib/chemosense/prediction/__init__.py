"""Predicting new samples: from a saved model, or from all of GDSC."""
