"""A recipe for Spack 1.x. It follows Spack's source, but no build has been made with it.

Copy it to packages/wavemd/ in a repository of your own, and run `spack dev-build wavemd@develop` in wavemd's sources.
"""

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage


class Wavemd(CMakePackage, CudaPackage, ROCmPackage):
    """Molecular dynamics on GPUs, in place of gmx mdrun."""

    has_code = False

    license("MIT")
    version("develop")
    variant("mpi", default=True, description="Spread simulations over processes")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the GPU, as in cuda_arch=90")
    conflicts("+cuda", when="+rocm", msg="One binary has code for one vendor's GPUs")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("boost+context")
    depends_on("cereal@1.3.1:")
    depends_on("fftw precision=float,double")
    depends_on("fmt@9:")
    depends_on("highway")
    depends_on("libmd")
    depends_on("muparser@2.3.3:")
    depends_on("nlohmann-json")
    depends_on("random123")
    depends_on("mpi", when="+mpi")
    depends_on("googletest+gmock", type="test")

    def cmake_args(self) -> list[str]:
        arguments = [self.define("BUILD_TESTING", self.run_tests), self.define_from_variant("WAVEMD_MPI", "mpi")]
        for name, toolchain, targets in (("+cuda", "CUDA", "cuda_arch"), ("+rocm", "HIP", "amdgpu_target")):
            if self.spec.satisfies(name):
                architectures = self.define(f"CMAKE_{toolchain}_ARCHITECTURES", self.spec.variants[targets].value)
                return [*arguments, self.define("WAVEMD_GPU", toolchain), architectures]
        return [*arguments, self.define("WAVEMD_GPU", "NONE")]
