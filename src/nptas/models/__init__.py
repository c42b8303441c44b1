"""The `Recommender` interface, the models, and saving and loading them."""
