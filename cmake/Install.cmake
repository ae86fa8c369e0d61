# What `cmake --install` copies. Each component is also a Debian package: see Debian.cmake.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_files "${CMAKE_CURRENT_LIST_DIR}/package")
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Diorama")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME client)
foreach(name IN LISTS DIORAMA_PUBLIC_LIBRARIES)
  set(component client)
  if(name STREQUAL server)
    set(component server)
    install(FILES cmake/ServerLibraries.cmake DESTINATION "${config_folder}" COMPONENT server)
  endif()
  install(TARGETS diorama-${name} EXPORT ${name} ARCHIVE COMPONENT ${component} FILE_SET HEADERS COMPONENT ${component})
  install(EXPORT ${name} NAMESPACE Diorama:: FILE ${name}.cmake DESTINATION "${config_folder}" COMPONENT ${component})
endforeach()

write_basic_package_version_file(DioramaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${package_files}/DioramaConfig.cmake" "${PROJECT_BINARY_DIR}/DioramaConfigVersion.cmake"
  cmake/ClientLibraries.cmake DESTINATION "${config_folder}")

if(NOT DIORAMA_BUILD_SERVER)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)
install(TARGETS dioramad diorama)
install(DIRECTORY schemas DESTINATION "${CMAKE_INSTALL_DATADIR}/diorama" FILES_MATCHING PATTERN *.fbs
  PATTERN *.bin PATTERN *.json)
install(FILES scripts/demo.json DESTINATION "${CMAKE_INSTALL_DATADIR}/diorama")
foreach(program dioramad diorama)
  install(FILES "${package_files}/completion.bash" RENAME ${program}
    DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
endforeach()

# These two depend on what is true only as they are installed: the prefix, and the links in the pages.
foreach(script InstallManual InstallService)
  configure_file("${package_files}/${script}.cmake" package/${script}.cmake @ONLY)
  install(SCRIPT "${PROJECT_BINARY_DIR}/package/${script}.cmake")
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/Debian.cmake")
