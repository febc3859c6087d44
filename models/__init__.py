"""The shipped models. `SHIPPED` names them without importing them."""

# name: (module, class, one line on what it shows)
SHIPPED = {
    "voter": ("voter", "VoterModel", "Opinions spread by imitation on a lattice or network, with prophets"),
    "queue": ("queue", "QueueModel", "Customers wait in line for servers, at random or from a day's records"),
}
