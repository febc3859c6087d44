"""The shipped models. `SHIPPED` names them without importing them."""

# name: (module, class, one line on what it shows)
SHIPPED = {
    "voter": ("voter", "VoterModel", "Opinions spread by imitation on a lattice or network, with prophets"),
    "zombie": ("zombie", "ZombieModel", "An outbreak spreads from neighbour to neighbour, round a refuge"),
    "zombie-mixed": ("zombie_mixed", "MixedZombieModel", "A well-mixed outbreak, beside its differential equations"),
    "celestial": ("celestial", "CelestialModel", "The solar system, a comet or your own bodies, under gravity"),
    "baseball": ("baseball", "BaseballModel", "Half-innings walk the 24 base-out states, on a season of real plays"),
    "baseball-game": ("baseball", "BaseballGame", "Whole games between two teams, for the chance of a win"),
    "queue": ("queue", "QueueModel", "Customers wait in line for servers, at random or from a day's records"),
    "schelling": ("schelling", "SchellingModel", "Mild wishes about neighbours sort a town into districts"),
    "flocking": ("flocking", "FlockingModel", "Birds steer by those in sight, and flocks form"),
    "wolf-sheep": ("wolf_sheep", "WolfSheepModel", "Wolves, sheep and grass rise and fall together"),
}
