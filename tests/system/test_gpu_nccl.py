"""The real NCCL runs our all-reduce on one real GPU, which two processes share."""
import subprocess

from support.product import BUILD, ProductTest
from test_gpu import with_gpu


def python_packages():
    """Where the Python of PATH keeps NCCL's wheel, which a wrapper script would hide."""
    code = "import nvidia.nccl as n, os; print(os.path.dirname(os.path.dirname(list(n.__path__)[0])))"
    return subprocess.run(["python3", "-c", code], capture_output=True, encoding="utf-8").stdout.strip()


@with_gpu
class RealNccl(ProductTest):
    binary = BUILD / "tests/doubles/gputopo-split"

    def print_logs(self):
        for log in sorted(self.folder.glob("nccl.*.log")):
            lines = log.read_text(errors="replace").splitlines()
            warnings = [line for line in lines if "WARN" in line]
            print(f"-- {log.name}", *warnings[:6], "...", *lines[-8:], sep="\n")

    def assert_right_sums(self, **variables):
        self.env.update(variables, SPLIT_GPUS="2", SPLIT_HOSTS="1", GPUTOPO_NVML_LIBRARY="/nonexistent")
        nccl = next(item for item in self.json("doctor", None)["backends"] if item["name"] == "nccl")
        print("\nNCCL", nccl["version"], nccl["detail"])
        if not nccl["found"]:
            self.skipTest("there is no such NCCL")
        node = self.json("bench --test allreduce --size 8M --samples 2 --timeout 10", None,
                         NCCL_DEBUG="INFO", NCCL_DEBUG_FILE=f"{self.folder}/nccl.%p.log")
        for result in node["results"]:
            print(*(result.get(key) for key in ("bytes", "status", "gb_per_s", "verified", "reason")))
        if node.results(status="ok") != node["results"]:
            self.print_logs()
        self.assertEqual([(result["devices"], result["verified"]) for result in node["results"]],
                         [(["gpu0", "gpu1"], True)] * 12)

    def test_the_nccl_that_is_found_first(self):
        self.assert_right_sums()

    def test_the_nccl_of_python(self):
        # The loader stops at this file, and so passes over the system's.
        broken = self.write("broken/libnccl.so.2", "").parent
        self.assert_right_sums(PYTHONPATH=python_packages(),
                               LD_LIBRARY_PATH=f"{broken}:{self.env.get('LD_LIBRARY_PATH', '')}")
