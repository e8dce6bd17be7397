"""A ReFrame test of a node's GPU: reframe -c wavemd_verify.py -r

It runs on every partition that declares a GPU, as a feature or as a device. `-S backend=gpu` makes it run on any other,
and `-S backend=cpu` checks the CPU there.
"""

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_after, sanity_function, variable


@rfm.simple_test
class WavemdVerify(rfm.RunOnlyRegressionTest):
    descr = "Every wavemd kernel agrees with the CPU, in its fast build or its safe one"
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    backend = variable(str, value="")
    executable = "wavemd"
    keep_files = ["verify.json"]
    time_limit = "5m"

    @run_after("setup")
    def choose_the_device(self) -> None:
        partition = self.current_partition
        has_gpu = "gpu" in partition.features or bool(partition.select_devices("gpu"))
        self.skip_if(
            not has_gpu and not self.backend, f"{partition.fullname} declares no GPU; -S backend=gpu overrules"
        )
        if has_gpu:
            self.num_gpus_per_node = 1
        self.executable_opts = ["verify", "-backend", self.backend or "gpu", "-json", "verify.json"]

    @sanity_function
    def every_kernel_is_right(self) -> object:
        return sn.assert_found(r"^Verdict: right", self.stdout)
