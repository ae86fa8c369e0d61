diorama_library(bench_harness harness diorama::base)

diorama_program(bench_scheduler scheduler diorama::bench_harness diorama::owner)
diorama_program(bench_store store diorama::bench_harness diorama::test_support diorama::host diorama::history)
add_dependencies(bench_store dioramad)

pkg_check_modules(ogre IMPORTED_TARGET OGRE)
if(ogre_FOUND)
  diorama_program(bench_transforms transforms diorama::bench_harness diorama::test_support diorama::client diorama::owner
    PkgConfig::ogre)
  add_dependencies(bench_transforms dioramad)
endif()
