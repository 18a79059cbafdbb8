# The benchmarks, which are clients of the public header, and what they share.
option(JETPEG_BENCH_NVJPEG "Compare with nvJPEG in the benchmark if it is found" ON)

add_library(bench_common STATIC arguments.c base.c check.c machine.c reference.c set.c timing.c)
target_include_directories(bench_common PUBLIC .)
target_link_libraries(bench_common
  PUBLIC jetpeg_static JPEG::JPEG Threads::Threads ${CMAKE_DL_LIBS} m)

if(JETPEG_BENCH_NVJPEG)
  find_package(CUDAToolkit QUIET)
  # nvJPEG is also packaged apart from the toolkit.
  find_path(NVJPEG_INCLUDE_DIR nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(NVJPEG_LIBRARY nvjpeg HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
if(JETPEG_BENCH_NVJPEG AND CUDAToolkit_FOUND AND NVJPEG_INCLUDE_DIR AND NVJPEG_LIBRARY)
  message(STATUS "Benchmark: with nvJPEG (${NVJPEG_LIBRARY})")
  add_library(bench_nvjpeg STATIC nvidia.c)
  target_compile_definitions(bench_nvjpeg INTERFACE BENCH_NVJPEG)
  target_include_directories(bench_nvjpeg SYSTEM PUBLIC ${NVJPEG_INCLUDE_DIR})
  # Both open the driver at run time, so the programs also start on a machine without one.
  target_link_libraries(bench_nvjpeg PUBLIC bench_common ${NVJPEG_LIBRARY} CUDA::cudart_static)
else()
  message(STATUS "Benchmark: without nvJPEG")
endif()

add_subdirectory(decoding)
add_subdirectory(encoding)
add_subdirectory(growth)
add_subdirectory(lossless)
add_subdirectory(operations)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
