"""What a model file may hold: the codec, and for each kind of model its types and the checks on them."""
