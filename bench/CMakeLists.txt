# The calls that the benchmark times from C, as one module for each library. See docs/benchmark.md.
function(add_bench_calls name)
  add_library(bench_${name} MODULE calls/${name}.c)
  target_link_libraries(bench_${name} PRIVATE jetpeg ${ARGN})
  message(STATUS "Benchmark: with ${name}")
endfunction()

add_bench_calls(jetpeg)
target_sources(bench_jetpeg PRIVATE calls/repeat.c)

find_package(libjpeg-turbo 3 CONFIG QUIET)
if(TARGET libjpeg-turbo::turbojpeg)
  add_bench_calls(turbo libjpeg-turbo::turbojpeg)
endif()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::nvjpeg)
  add_bench_calls(nvjpeg CUDA::nvjpeg CUDA::cudart_static)
endif()
if(TARGET CUDA::nppig)
  add_bench_calls(npp CUDA::nppig CUDA::nppitc CUDA::nppicc CUDA::nppidei CUDA::cudart_static)
endif()
