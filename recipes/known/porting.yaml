# The rules by which an old source is ported. A rule applies only once a cell has failed, and its log matches `error`.
# The cell is then built again. Patterns are PCRE2's, and tests/test_porting.py runs every row. A changed row can change a
# wheel's bytes, and so needs a new BUILD_LOGIC.
#
#   error       A line of the log must match this.
#   also        The log must match this too, anywhere.
#   says        This tells the user what the rule does.
#   flags       Each compile of C++ or CUDA gets these. ${cuda} is the toolkit's folder.
#   nvcc_flags  Only nvcc gets these.
#   drops       Every call loses these flags.
#   standard    A call that names an older C++ standard gets this one.
#   find        This is replaced by `replace` in the code of all C++ and CUDA files, and not in strings or comments.
#   include     A file that has changed gets this header.
#   advice      No replacement has the very same meaning, so the failure's message shows this instead.

# These rows restore what CUDA 13 and gcc 13 have changed.
cccl-folder:
  error: 'fatal error: (?:cub|thrust|cuda)/\S+: No such file'
  says: host files find CUB, Thrust and libcu++, which CUDA 13 has moved to include/cccl
  flags: ['-I${cuda}/include/cccl']
template-stubs:
  error: '#20280-D'
  also: "undefined (?:reference|symbol|hidden)|isn't defined"
  says: kernel templates can be launched from another file, as before CUDA 13
  nvcc_flags: [-static-global-template-stub=false]
cxx17:
  error: 'error.*(?:Thrust|CUB|libcu\+\+|CCCL) requires at least C\+\+ ?17'
  says: files are compiled as C++17, which Thrust and CUB need
  standard: 17
nvtx:
  error: 'fatal error: nvToolsExt\w*\.h: No such file|cannot find -lnvToolsExt'
  says: NVTX comes from its headers in nvtx3, which need no library
  flags: ['-I${cuda}/include/nvtx3']
  drops: [-lnvToolsExt]
cstdint:
  error: 'error.*\bu?int(?:8|16|32|64|ptr|max)_t\b\W* (?:is undefined|was not declared|does not name|has not been declared|is not a member|in namespace)|error.*has no member "u?int\w+_t"'
  says: each file gets <cstdint>, which other headers used to bring along
  flags: [-include, cstdint]
cfloat:
  error: 'error.*\b(?:FLT|DBL)_(?:MAX|MIN|EPSILON)\b\W* (?:is undefined|was not declared)'
  says: each file gets <cfloat>, which other headers used to bring along
  flags: [-include, cfloat]

native-cpu:
  error: 'upstream compiles .* with -m(?:arch|cpu)=native'
  says: -march=native is dropped, so that the wheel runs on other CPUs
  drops: [-march=native, -mcpu=native]

# These rows replace names that have been dropped. CUB's last release with its functors had them as these very aliases.
cub-sum:
  error: '"cub" has no member "Sum"'
  says: cub::Sum becomes cuda::std::plus<>
  find: '(?<![\w:])(?:::)?cub\s*::\s*Sum\b'
  replace: '::cuda::std::plus<>'
  include: cuda/std/functional
cub-max:
  error: '"cub" has no member "Max"'
  says: cub::Max becomes cuda::maximum<>
  find: '(?<![\w:])(?:::)?cub\s*::\s*Max\b'
  replace: '::cuda::maximum<>'
  include: cuda/functional
cub-min:
  error: '"cub" has no member "Min"'
  says: cub::Min becomes cuda::minimum<>
  find: '(?<![\w:])(?:::)?cub\s*::\s*Min\b'
  replace: '::cuda::minimum<>'
  include: cuda/functional
cub-cta-sync:
  error: '"cub" has no member "CTA_SYNC"'
  says: cub::CTA_SYNC becomes __syncthreads
  find: '(?<![\w:])(?:::)?cub\s*::\s*CTA_SYNC\b'
  replace: __syncthreads
cub-warp-sync:
  error: '"cub" has no member "WARP_SYNC"'
  says: cub::WARP_SYNC becomes __syncwarp
  find: '(?<![\w:])(?:::)?cub\s*::\s*WARP_SYNC\b'
  replace: __syncwarp
cub-lane-id:
  error: '"cub" has no member "LaneId"'
  says: cub::LaneId becomes cuda::ptx::get_sreg_laneid
  find: '(?<![\w:])(?:::)?cub\s*::\s*LaneId\b'
  replace: '::cuda::ptx::get_sreg_laneid'
  include: cuda/ptx
thc-state:
  error: 'error.*\bTHCState\W+(?:is undefined|does not name)'
  says: the declaration of THC's state is taken out
  find: '\bextern\s+THCState\s*\*\s*state\s*;'
  replace: ''
thc-stream:
  error: 'error.*\bTHCState_getCurrentStream\W+(?:is undefined|was not declared)'
  says: THCState_getCurrentStream becomes at::cuda::getCurrentCUDAStream
  find: '\bTHCState_getCurrentStream\s*\(\s*\w+\s*\)'
  replace: 'at::cuda::getCurrentCUDAStream().stream()'
  include: ATen/cuda/CUDAContext.h
thc-ceil-div:
  error: 'error.*\bTHCCeilDiv\W+(?:is undefined|was not declared)'
  says: THCCeilDiv becomes at::ceil_div
  find: '\bTHCCeilDiv\b'
  replace: 'at::ceil_div'
  include: ATen/ceil_div.h

clock-rate:
  error: 'error.*cudaDeviceProp\W+has no member (?:named )?\W+(?:clockRate|memoryClockRate|computeMode|deviceOverlap|kernelExecTimeoutEnabled)\b'
  advice: CUDA 13 has dropped that field. Ask cudaDeviceGetAttribute for it, with the device's number, as for cudaDevAttrClockRate
cub-iterators:
  error: '"cub" has no member "(?:Counting|Transform|Constant)InputIterator"'
  advice: CUDA 13 has dropped CUB's iterators. Thrust's counting_iterator, transform_iterator and constant_iterator take their place, with other template arguments
thrust-bases:
  error: '"thrust" has no member (?:class )?"(?:unary|binary)_function"'
  advice: CUDA 13 has dropped thrust::unary_function and binary_function. Take that base class out, and declare result_type and the like if anything uses them
