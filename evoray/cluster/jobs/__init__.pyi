from .client import JobClient as JobClient
from .job import Job as Job
from .job import JobStatus as JobStatus
