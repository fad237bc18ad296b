"""Working through a frontier: what to visit next, what a visit means, and writing it down."""
