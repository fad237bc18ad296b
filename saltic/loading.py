"""Importing inside a function, which keeps slow libraries out of commands that do not need them.

Python locks each module on its own. Two threads that enter one package by different modules can
each hold a lock that the other needs, and one is then handed a module that is half made, or an
error. So an import in a function is made `with import_lock`. Only `cli/` does without, since a
command imports what it needs before it starts any thread.
"""

import threading

import_lock = threading.RLock()
