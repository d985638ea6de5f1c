from .connection import connect as connect
from .connection import shutdown as shutdown
from .mapping import map_tasks as map_tasks
from .mapping import run_tasks as run_tasks
from .placement import wants_ray as wants_ray
from .placement import when_it_pays as when_it_pays
from .threads import limit_threads as limit_threads
