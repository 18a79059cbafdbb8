# The interfaces of nvJPEG and NPP, on the public header. Their symbols must have no versions:
# a preloaded library with a version of its own is passed over.
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(. include ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
add_link_options(LINKER:-Bsymbolic-functions)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(compat_common OBJECT common/runtime.c ${cuda_binding})
foreach(part nvjpeg npp)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.c)
  add_library(compat_${part} OBJECT ${sources})
  add_library(jetpeg_${part} SHARED)
  add_library(jetpeg::${part} ALIAS jetpeg_${part})
  target_include_directories(jetpeg_${part} INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(jetpeg_${part} PRIVATE compat_${part} compat_common jetpeg
                                               ${system_libraries})
  set_target_properties(jetpeg_${part} PROPERTIES
    INSTALL_RPATH $ORIGIN VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  configure_file(jetpeg_compat.pc.in jetpeg_${part}.pc @ONLY)
  install(TARGETS jetpeg_${part})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jetpeg_${part}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

target_sources(compat_nvjpeg PRIVATE ../src/jpeg/segments.c)

# In a folder of their own, where they hide NVIDIA's headers only from programs that ask for it.
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jetpeg-compat)

# What `jetpeg run` preloads, and the names that it puts on the loader's path.
unset(CMAKE_INSTALL_RPATH)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/jetpeg-run)
add_library(jetpeg_run SHARED run/forward.c run/look_up.c)
add_dependencies(jetpeg_run jetpeg)
target_compile_definitions(jetpeg_run PRIVATE JETPEG_RUN_LIBRARY="$<TARGET_FILE_NAME:jetpeg_run>"
                                              JETPEG_LIBRARY="$<TARGET_SONAME_FILE_NAME:jetpeg>")
target_link_libraries(jetpeg_run PRIVATE compat_nvjpeg compat_npp compat_common ${system_libraries})
target_link_options(jetpeg_run PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/run/exports.map)
set_source_files_properties(run/look_up.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all;-fno-lto")

set(run_libraries jetpeg_run)
foreach(version "" .11 .12 .13)
  set(stand_in nvjpeg_stand_in${version})
  add_library(${stand_in} SHARED run/stand_in.c)
  set_target_properties(${stand_in} PROPERTIES OUTPUT_NAME nvjpeg SUFFIX .so${version}
    C_VISIBILITY_PRESET default INSTALL_RPATH $ORIGIN)
  target_link_options(${stand_in} PRIVATE LINKER:--default-symver,--no-as-needed)
  target_link_libraries(${stand_in} PRIVATE jetpeg_run)
  list(APPEND run_libraries ${stand_in})
endforeach()
add_dependencies(jetpeg_cli ${run_libraries})
install(TARGETS ${run_libraries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/jetpeg-run)
set(run_libraries ${run_libraries} PARENT_SCOPE)
