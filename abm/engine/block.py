"""The words at the start of every block, the memory through which Python and compiled code talk."""

ARENA_TOP, ARENA_END = 0, 1
HOST = 2  # the Python function that compiled code calls back
LOOP_TICKS = 3
CALLS_LEFT = 4  # before recursion is too deep
RESULT = 5
TRACE_LENGTH = 6
TRACE = range(7, 39)  # the calls that an error passed through, innermost first
PAYLOAD = range(39, 1063)  # the values that go with an error or a callback
FIRST_FREE = PAYLOAD.stop

# What a compiled function returns, besides 0 for success and a site's number for an error there.
PYTHON_RAISED = -1

PIN = 0x7FF5_A9E1 << 32  # above a handle, marks a word of the arena as a pin

# Callbacks that are not sites.
GROW_ARENA, CHECK_SIGNALS = -1, -2
