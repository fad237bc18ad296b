"""Commands that rebuild the models which Saltic ships."""
