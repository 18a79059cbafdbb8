# The library among its surroundings, for which mocks stand in.
add_suite(cpu_quota jetpeg_static)
foreach(function fopen pthread_create sched_getaffinity sched_yield)
  target_link_options(test_cpu_quota PRIVATE LINKER:--wrap=${function})
endforeach()
