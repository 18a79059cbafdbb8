# Installs the header, both libraries, the CMake package and the pkg-config file.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

# jetpeg works only with the libjpeg that it was built against. One from outside the system's
# folders travels with it, in a private folder.
cmake_path(GET JPEG_LIBRARY PARENT_PATH libjpeg_folder)
if(libjpeg_folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  set(libjpeg_for_cmake ${JPEG_LIBRARY})
  set(libjpeg_for_pkgconfig -ljpeg)
else()
  file(GLOB libjpeg_and_its_links ${JPEG_LIBRARY}*)
  install(FILES ${libjpeg_and_its_links} DESTINATION ${CMAKE_INSTALL_LIBDIR}/jetpeg)
  set(libjpeg_for_cmake "\${jetpeg_libdir}/jetpeg/libjpeg.so")
  set(libjpeg_for_pkgconfig "\${libdir}/jetpeg/libjpeg.so -Wl,-rpath,\${libdir}/jetpeg")
  set_target_properties(jetpeg PROPERTIES INSTALL_RPATH "$ORIGIN/jetpeg")
  set(CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib}/jetpeg") # for programs defined after this file
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jetpeg)
configure_package_config_file(cmake/jetpegConfig.cmake.in package/jetpegConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/jetpegConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/jetpegConfig.cmake
              ${PROJECT_BINARY_DIR}/package/jetpegConfigVersion.cmake
        DESTINATION ${package_folder})

# Paths are relative to the file, since `cmake --install --prefix` chooses the prefix late.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/jetpeg.pc.in package/jetpeg.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/jetpeg.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES include/jetpeg.h TYPE INCLUDE)
install(FILES CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)
install(TARGETS jetpeg jetpeg_static)
