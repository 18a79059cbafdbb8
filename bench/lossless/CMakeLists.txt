# The peer is TurboJPEG's tj3Transform, which has jpegtran's code.
find_package(libjpeg-turbo 3 CONFIG QUIET)
if(TARGET libjpeg-turbo::turbojpeg)
  add_executable(jetpeg-bench-lossless main.c)
  target_link_libraries(jetpeg-bench-lossless PRIVATE bench_common libjpeg-turbo::turbojpeg)
else()
  message(STATUS "Benchmark: without lossless jobs, whose peer is TurboJPEG 3")
endif()
