# The library among its surroundings, for which mocks stand in.
add_suite(cpu_quota jetpeg_static)
foreach(function fopen pthread_create sched_getaffinity sched_yield)
  target_link_options(test_cpu_quota PRIVATE LINKER:--wrap=${function})
endforeach()

add_suite(profiler_ranges jetpeg)
if(NVTX_INCLUDE_DIR)
  add_library(mock_profiler SHARED mock_profiler.c)
  target_include_directories(mock_profiler SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
  target_compile_definitions(mock_profiler PRIVATE NVTX_NO_IMPL)
  target_link_libraries(test_profiler_ranges PRIVATE mock_profiler)
  target_compile_definitions(test_profiler_ranges
    PRIVATE MOCK_PROFILER_PATH="$<TARGET_FILE:mock_profiler>")
endif()

add_suite(self_test jetpeg_static)
target_sources(test_self_test PRIVATE ../support/weak_driver.c)
target_link_options(test_self_test PRIVATE LINKER:--wrap=dlsym)
