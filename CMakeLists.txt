cmake_minimum_required(VERSION 3.20...4.4)
project(pylda LANGUAGES CXX)

option(PYLDA_BINDINGS "Build the Python module; off builds the C++ core alone" ON)
option(PYLDA_WERROR "Treat compiler warnings as errors" OFF)
set(PYLDA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Eigen3 REQUIRED CONFIG PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
find_package(Threads REQUIRED)

if(MSVC)
  # /EHc-, because Ctrl-C is thrown through the C functions that serve Eigen.
  # /Zc:lambda, because the older parser refuses constants that a lambda uses without capture.
  add_compile_options(/EHc- /permissive- /Zc:lambda /utf-8 /bigobj)
  add_compile_options(/W3 /wd4244 /wd4996 $<$<BOOL:${PYLDA_WERROR}>:/WX>)
  # Python brings no msvcp140.dll, and std::mutex crashes on an older one from another package.
  set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>")
else()
  add_compile_options(-Wall -Wextra -fno-math-errno $<$<BOOL:${PYLDA_WERROR}>:-Werror>)
endif()
if(MINGW)
  # GCC spills AVX registers as if Windows' stack were aligned for them, which it is not.
  add_compile_options(-Wa,-mbig-obj -Wa,-muse-unaligned-vector-move)
  add_compile_definitions(MS_WIN64) # Python's headers define it for MSVC alone.
  add_link_options(-static) # Python does not look on PATH for the compiler's DLLs.
endif()
if(PYLDA_SANITIZE)
  add_compile_options(-fsanitize=${PYLDA_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${PYLDA_SANITIZE})
endif()

# The layers, lowest first. Each includes only from those before it.
set(layers platform kernels rows linalg scatter covariance solve score faces evaluation)
list(TRANSFORM layers REPLACE ".+" "src/cpp/\\0/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB core_sources CONFIGURE_DEPENDS ${patterns})
add_library(pylda_core STATIC ${core_sources})
target_include_directories(pylda_core PUBLIC src/cpp)
target_compile_definitions(pylda_core PUBLIC EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
target_link_libraries(pylda_core PUBLIC Eigen3::Eigen Threads::Threads)

# Only these files may hold instructions past the baseline; the CPU is asked before any runs.
function(add_x86_kernel name msvc_flag)
  set(source src/cpp/kernels/x86/${name}.cpp)
  target_sources(pylda_core PRIVATE ${source})
  if(MSVC)
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS ${msvc_flag})
  else()
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c;${ARGN}")
  endif()
endfunction()

# Asks the compiler, not the host, so that cross builds get the right answer.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !defined(_M_X64)
  #error
  #endif
  int main() {}" PYLDA_X86)
if(PYLDA_X86)
  target_compile_definitions(pylda_core PRIVATE PYLDA_X86)
  add_x86_kernel(avx2 /arch:AVX2)
  add_x86_kernel(avx_vnni /arch:AVX2 -mavxvnni)
  set(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  add_x86_kernel(avx512 /arch:AVX512 ${avx512})
  add_x86_kernel(avx512_vnni /arch:AVX512 ${avx512} -mavx512vnni)
endif()

if(PYLDA_BINDINGS)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 REQUIRED CONFIG)
  file(GLOB binding_sources CONFIGURE_DEPENDS src/cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE pylda_core)
  install(TARGETS _core DESTINATION pylda)
endif()
