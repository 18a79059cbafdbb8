# jetpeg-bench, a client of the public header. nvJPEG joins the comparison where it is found.
option(JETPEG_BENCH_NVJPEG "Compare with nvJPEG in the benchmark if it is found" ON)

add_library(bench_objects OBJECT
  base.c configs.c machine.c main.c options.c reference.c results.c ring.c rows.c set.c timing.c
  report/document.c report/json.c report/table.c
  sides/all.c sides/jetpeg.c sides/turbo.c)
target_include_directories(bench_objects PRIVATE .)
target_link_libraries(bench_objects
  PUBLIC jetpeg_static JPEG::JPEG Threads::Threads ${CMAKE_DL_LIBS})

if(JETPEG_BENCH_NVJPEG)
  find_package(CUDAToolkit QUIET)
  # nvJPEG is also packaged apart from the toolkit.
  find_path(NVJPEG_INCLUDE_DIR nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(NVJPEG_LIBRARY nvjpeg HINTS ${CUDAToolkit_LIBRARY_DIR})
endif()
if(JETPEG_BENCH_NVJPEG AND CUDAToolkit_FOUND AND NVJPEG_INCLUDE_DIR AND NVJPEG_LIBRARY)
  message(STATUS "Benchmark: with nvJPEG (${NVJPEG_LIBRARY})")
  target_sources(bench_objects PRIVATE sides/nvjpeg.c)
  target_compile_definitions(bench_objects PRIVATE BENCH_NVJPEG)
  target_include_directories(bench_objects SYSTEM PRIVATE ${NVJPEG_INCLUDE_DIR})
  # Both open the driver at run time, so the program also starts on a machine without one.
  target_link_libraries(bench_objects PUBLIC ${NVJPEG_LIBRARY} CUDA::cudart_static)
else()
  message(STATUS "Benchmark: without nvJPEG")
endif()

add_executable(jetpeg-bench)
target_link_libraries(jetpeg-bench PRIVATE bench_objects)

add_subdirectory(encoding)
add_subdirectory(growth)
add_subdirectory(operations)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
