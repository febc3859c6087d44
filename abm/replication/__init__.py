"""Repeating any random job: seeds, precision and parallel work. Nothing here knows of agents."""
