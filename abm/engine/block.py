"""The words at the start of every block, the memory through which Python and compiled code talk."""

RANDOM_STATE = range(4)
ARENA_TOP, ARENA_END = 4, 5
HOST = 6  # the Python function that compiled code calls back
LOOP_TICKS = 7
CALLS_LEFT = 8  # before recursion is too deep
RESULT = 9
TRACE_LENGTH = 10
TRACE = range(11, 43)  # the calls that an error passed through, innermost first
PAYLOAD = range(43, 1067)  # the values that go with an error or a callback
FIRST_FREE = PAYLOAD.stop

# What a compiled function returns, besides 0 for success and a site's number for an error there.
PYTHON_RAISED = -1

# Callbacks that are not sites.
GROW_ARENA, CHECK_SIGNALS = -1, -2
