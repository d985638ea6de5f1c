from .base import Space as Space
from .box import Box as Box
from .mixed import Mixed as Mixed
from .parameters import Choice as Choice
from .parameters import Integer as Integer
from .parameters import Real as Real
from .subsets import Subset as Subset
