"""One candidate takes memory until Ray's monitor kills its worker."""

import json
import os
import time

from ray._common.utils import get_system_memory
from ray._private.utils import get_used_memory

import evoray as er

# Ray counts the whole machine's memory, which the tests beside this one take too.
HEADROOM = min(3 * 2**30, (get_system_memory() - get_used_memory()) / 2)


def greedy(n):
    hoard = []
    while n == 1 and len(hoard) < 60:
        hoard.append(b"x" * 100 * 2**20)
        time.sleep(0.02)
    return n


threshold = (get_used_memory() + HEADROOM) / get_system_memory()
os.environ.update(RAY_memory_usage_threshold=str(threshold))
result = er.minimize(
    greedy, er.Integer(0, 3), "random", 4, start=[0, 1, 2, 3], resources={"CPU": 2}
)
print(json.dumps(result.errors))
