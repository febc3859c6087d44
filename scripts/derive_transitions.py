"""Writes the shipped table of baseball transitions, from Retrosheet's events of the 2019 season.

cwevent -n -f 0-96 -y 2019 2019*.EV? > events.csv
python scripts/derive_transitions.py events.csv > models/baseball/transitions_2019.csv
"""

import sys

from abm.models.baseball import transition_counts

NOTICE = """\
# How often each play was seen in the complete half-innings of the 2019 major-league season.
# The information used here was obtained free of charge from and is copyrighted by Retrosheet.
# Interested parties may contact Retrosheet at "www.retrosheet.org".
"""

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.write(NOTICE + transition_counts(sys.argv[1]).to_csv(index=False, lineterminator="\n"))
