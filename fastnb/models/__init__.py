"""The estimators: parameters, validation and delegation to the engine; the model file."""
