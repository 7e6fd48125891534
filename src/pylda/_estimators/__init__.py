"""The scikit-learn estimators. They check arguments, call `_model` and hold the result."""
