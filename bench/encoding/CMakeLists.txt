# jetpeg-bench-encoding. nvJPEG joins the comparison where the decoding benchmark found it.
add_executable(jetpeg-bench-encoding ../base.c ../machine.c ../reference.c ../set.c ../timing.c
  jetpeg.c main.c turbo.c worker.c)
target_include_directories(jetpeg-bench-encoding PRIVATE ..)
target_link_libraries(jetpeg-bench-encoding
  PRIVATE jetpeg_static JPEG::JPEG Threads::Threads ${CMAKE_DL_LIBS})

get_target_property(definitions bench_objects COMPILE_DEFINITIONS)
if(BENCH_NVJPEG IN_LIST definitions)
  target_sources(jetpeg-bench-encoding PRIVATE nvjpeg.c)
  target_compile_definitions(jetpeg-bench-encoding PRIVATE BENCH_NVJPEG)
  target_include_directories(jetpeg-bench-encoding SYSTEM PRIVATE ${NVJPEG_INCLUDE_DIR})
  target_link_libraries(jetpeg-bench-encoding PRIVATE ${NVJPEG_LIBRARY} CUDA::cudart_static)
endif()
