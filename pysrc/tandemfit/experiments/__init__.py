"""Seeded simulations that set what theory predicts beside what the estimators measure."""
