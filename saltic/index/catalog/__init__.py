"""The SQL catalog: one module per subject, holding its tables and the functions that use them.

Each function takes a `Transaction`, so a caller can commit changes to several subjects as one.
"""
