"""What the tests of actors send to Ray, and ask of it."""

import os
import time


class Tally:
    def __init__(self, total):
        self.total = total

    def add(self, amount):
        self.total = self.total + amount
        return self.total

    def pid(self):
        return os.getpid()

    def die(self):
        os._exit(1)

    def add_and_die_once(self, amount, marker):
        self.add(amount)
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return self.total
        self.die()


def actor_states():
    import ray

    actors = ray._private.state.actors().values()
    return [actor["State"] for actor in actors if actor["ActorClassName"] == "Member"]


def actors_end():
    deadline = time.monotonic() + 30
    while set(actor_states()) != {"DEAD"} and time.monotonic() < deadline:
        time.sleep(0.1)
    return set(actor_states()) == {"DEAD"}
