# The Debian packages, which scripts/package makes with CPack.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Diorama maintainers")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
# The service names the daemon by its final path, so the prefix must be the true one while the files are staged.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME diorama)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION "The daemon with its editor, the command line, the schemas and the manual.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
# The daemon loads EGL only when it first draws, and serves scenes without it.
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS "libegl1, libegl-mesa0, libgl1-mesa-dri, ca-certificates")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS bash-completion)
file(GLOB CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/package/debian/*")

set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME libdiorama-dev)
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "The C++ client library and test kit, for find_package(Diorama).")
string(JOIN ", " CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS
  libabsl-dev libfmt-dev libglm-dev libhwy-dev libssl-dev libxxhash-dev libzstd-dev pkgconf)
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS diorama)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME libdiorama-server-dev)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server as a C++ library, for find_package(Diorama).")
string(JOIN ", " CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "libdiorama-dev (= ${PROJECT_VERSION})"
  libdeflate-dev libdraco-dev libpq-dev libspdlog-dev libspng-dev libsqlite3-dev libturbojpeg0-dev)
set(CPACK_DEBIAN_SERVER_PACKAGE_RECOMMENDS "${CPACK_DEBIAN_PROGRAMS_PACKAGE_RECOMMENDS}")

include(CPack)
