from .checks.inspection import inspect as inspect
from .dataset import Dataset as Dataset
from .demo import load_demo as load_demo
from .reading import read as read
from .scales import detect_scale as detect_scale
