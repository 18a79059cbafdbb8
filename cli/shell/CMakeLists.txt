# The manual page and the shells' completions. A wheel puts them into its environment's share/.
if(SKBUILD)
  set(share ${SKBUILD_DATA_DIR}/share)
  set(manuals ${share}/man)
  set(component COMPONENT python)
else()
  set(share ${CMAKE_INSTALL_DATADIR})
  set(manuals ${CMAKE_INSTALL_MANDIR})
endif()

install(FILES jetpeg.bash DESTINATION ${share}/bash-completion/completions RENAME jetpeg ${component})
install(FILES _jetpeg DESTINATION ${share}/zsh/site-functions ${component})
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT jetpeg.1 DEPENDS jetpeg_cli manual.awk VERBATIM
    COMMAND jetpeg_cli --help > help.txt
    COMMAND awk -v version=${PROJECT_VERSION} -f ${CMAKE_CURRENT_SOURCE_DIR}/manual.awk help.txt
            > jetpeg.1)
  add_custom_target(jetpeg_manual ALL DEPENDS jetpeg.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jetpeg.1 DESTINATION ${manuals}/man1 ${component})
endif()
