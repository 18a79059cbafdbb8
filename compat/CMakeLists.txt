# The interfaces of nvJPEG and NPP, on the public header alone. Their symbols must have no versions:
# a preloaded library with a version of its own is passed over.
foreach(part nvjpeg npp)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.c)
  add_library(jetpeg_${part} SHARED ${sources} common/runtime.c)
  target_include_directories(jetpeg_${part} PRIVATE .
                             PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(jetpeg_${part} PRIVATE jetpeg Threads::Threads ${CMAKE_DL_LIBS} m)
  target_link_options(jetpeg_${part} PRIVATE -Wl,-Bsymbolic-functions)
  set_target_properties(jetpeg_${part} PROPERTIES
    C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  configure_file(jetpeg_compat.pc.in jetpeg_${part}.pc @ONLY)
  install(TARGETS jetpeg_${part})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jetpeg_${part}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# In a folder of their own, where they hide NVIDIA's headers only from programs that ask for it.
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jetpeg-compat)
