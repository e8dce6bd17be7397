"""A ReFrame test of a node's GPU: reframe -c wavemd_verify.py -r"""

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import sanity_function


@rfm.simple_test
class WavemdVerify(rfm.RunOnlyRegressionTest):
    descr = "Every wavemd kernel agrees with the CPU, in its fast build or its safe one"
    valid_systems = ["+gpu"]
    valid_prog_environs = ["*"]
    executable = "wavemd"
    executable_opts = ["verify", "-backend", "gpu", "-json", "verify.json"]
    keep_files = ["verify.json"]
    num_gpus_per_node = 1
    time_limit = "5m"

    @sanity_function
    def every_kernel_is_right(self) -> object:
        return sn.assert_found(r"^Verdict: right", self.stdout)
