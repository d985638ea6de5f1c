from .fingerprints import fingerprint as fingerprint
from .folder import RunFolder as RunFolder
