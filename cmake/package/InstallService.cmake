# Installs the systemd unit, and its config file unless there is one already.
set(package_files "@package_files@")
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX NORMALIZE OUTPUT_VARIABLE prefix)
cmake_path(APPEND prefix "@CMAKE_INSTALL_BINDIR@/dioramad" OUTPUT_VARIABLE daemon)
cmake_path(APPEND prefix "@CMAKE_INSTALL_DATAROOTDIR@/doc/diorama" OUTPUT_VARIABLE manual)
if(prefix MATCHES "^/usr/?$")
  set(settings /etc/diorama)
else()
  cmake_path(APPEND prefix etc/diorama OUTPUT_VARIABLE settings)
endif()

if(NOT EXISTS "$ENV{DESTDIR}${settings}/dioramad.toml")
  file(INSTALL "${package_files}/dioramad.toml" DESTINATION "${settings}")
endif()

configure_file("${package_files}/dioramad.service" "@PROJECT_BINARY_DIR@/package/dioramad.service")
file(INSTALL "@PROJECT_BINARY_DIR@/package/dioramad.service" DESTINATION "${prefix}/lib/systemd/system")
