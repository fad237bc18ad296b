"""Long work over a collection. Each job can be stopped anywhere and run again."""
