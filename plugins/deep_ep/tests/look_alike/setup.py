"""Has DeepEP's knobs and the plugin's anchors, and links the real NVSHMEM."""

import importlib.util
import os

import setuptools
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

# fmt: off
if __name__ == '__main__':
    package = importlib.util.find_spec('nvidia.nvshmem')
    disable_nvshmem = package is None
    include_dirs = ['csrc/']
    kernels, link, flags = ['intranode'], [], {'cxx': [], 'nvcc': []}
    defined = [name for name in ['DISABLE_SM90_FEATURES', 'DISABLE_AGGRESSIVE_PTX_INSTRS'] if os.environ[name] == '1']
    if 'DISABLE_SM90_FEATURES' not in defined:
        flags['nvcc'] = ['-rdc=true', '-O2']
    if not disable_nvshmem:
        [nvshmem_dir] = package.submodule_search_locations
        kernels += ['internode', 'internode_ll']
        include_dirs += [f'{nvshmem_dir}/include']
        flags['nvcc_dlink'] = ['-dlink', f'-L{nvshmem_dir}/lib', '-lnvshmem_device']
        link = [f'-L{nvshmem_dir}/lib', '-lnvshmem_device', '-l:libnvshmem_host.so.3']
        link += [f'-Wl,-rpath,{nvshmem_dir}/lib']
    else:
        defined += ['DISABLE_NVSHMEM']
    sources = ['csrc/deep_ep.cpp', 'csrc/no_gpu.cpp', *(f'csrc/kernels/{name}.cu' for name in kernels)]
    extension = CUDAExtension('deep_ep_cpp', sources, include_dirs=include_dirs, extra_compile_args=flags,
                              extra_link_args=link, define_macros=[(name, None) for name in defined])
    setuptools.setup(name='deep_ep', version='1.2.1', packages=['deep_ep'], ext_modules=[extension],
                     cmdclass={'build_ext': BuildExtension})
