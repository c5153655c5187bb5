"""When an allocation fails, the compiled code raises MemoryError and the store stays intact."""

import subprocess
import sys

import pytest

from swiftfile import Filer
from swiftfile.mail.message import Message

LEARN_SCRIPT = """
import itertools, resource, sys
import psutil
from swiftfile import Filer
from swiftfile.mail.message import Message

filer = Filer(sys.argv[1])
_, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
soft_limit = psutil.Process().memory_info().vms + (int(sys.argv[2]) << 10)
resource.setrlimit(resource.RLIMIT_AS, (soft_limit, hard_limit))
try:
    for key in itertools.count():
        mail = Message(key, body=" ".join(f"w{key}x{n}" for n in range(2000)))
        filer.suggest(mail)
        filer.learn(mail, str(key % 7))
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, (hard_limit, hard_limit))
    assert sum(filer.folders().values()) == key
    filer.close()
    print(key)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.parametrize("kilobytes", [1500, 4000, 9000, 14000])
def test_a_memory_error_loses_only_the_last_message(tmp_path, kilobytes):
    command = [sys.executable, "-c", LEARN_SCRIPT, tmp_path, str(kilobytes)]
    learned_count = int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    expected = Filer()
    for key in range(learned_count):
        body = " ".join(f"w{key}x{n}" for n in range(2000))
        expected.learn(Message(key, body=body), str(key % 7), chosen=False)
    with Filer(tmp_path) as filer:
        assert filer.centroids() == expected.centroids()
