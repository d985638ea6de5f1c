"""A fixed two-CPU cluster that the user started and joined."""

import json
import os
import subprocess

import ray

import evoray as er

BOX = er.Box([0], 1)


def error_of(**options):
    try:
        er.minimize(sum, BOX, "random", 4, **options)
    except er.EvorayError as error:
        return str(error)


os.environ["RAY_AUTH_TOKEN"] = os.urandom(16).hex()
report = {"unreachable": error_of(cluster="127.0.0.1:6379")}
start = "ray start --head --num-cpus=2 --include-dashboard=false"
subprocess.run(start.split(), check=True, capture_output=True)
ray.init("127.0.0.1:6379")
job = ray.get_runtime_context().get_job_id()
report["auto moved"] = er.minimize(lambda x: os.getpid(), BOX, "random", 4).value != os.getpid()
report["too many"] = error_of(resources={"CPU": 8})
report["local"] = error_of(cluster="local")
report["other"] = error_of(cluster="127.0.0.1:7000")
er.cluster.shutdown()
report["left alone"] = ray.is_initialized() and ray.get_runtime_context().get_job_id() == job
print(json.dumps(report))
