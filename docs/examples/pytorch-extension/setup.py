from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    ext_modules=[CUDAExtension("myext._native", ["src/native.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
