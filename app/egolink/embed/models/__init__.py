"""The models that egolink trains itself, with the mathematics and defaults of their PyKEEN namesakes."""
