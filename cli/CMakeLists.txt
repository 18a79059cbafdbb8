include(GNUInstallDirs)

# The target `jetpeg` is the shared library, so only the file takes that name.
add_executable(jetpeg_cli
  bench.c check.c convert.c device.c encoding.c file_set.c footprint.c formats.c frames.c help.c
  info.c inputs.c journal.c list_devices.c main.c options.c output_file.c output_names.c picture.c
  frame_reader.c namesakes.c pipeline.c steps.c support.c text.c transforms.c values.c workers.c
  lossless.c run.c thumbnails.c walk.c)
# The library keeps its internal names to itself, and both must count cores alike.
if(NOT WIN32)
  target_sources(jetpeg_cli PRIVATE ../src/base/cores.c signals.c)
endif()
target_include_directories(jetpeg_cli PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_source_files_properties(run.c PROPERTIES COMPILE_DEFINITIONS JETPEG_BIN_TO_LIB="${bin_to_lib}")
set(library jetpeg_static)
if(WIN32 OR SKBUILD) # a wheel has the shared one for `jetpeg run`, and need not repeat the kernels
  set(library jetpeg)
endif()
set_target_properties(jetpeg_cli PROPERTIES OUTPUT_NAME jetpeg)
target_link_libraries(jetpeg_cli PRIVATE ${library} Threads::Threads m)
install(TARGETS jetpeg_cli)
