diorama_library(bench_harness harness diorama::base)

diorama_program(bench_scheduler scheduler diorama::bench_harness diorama::owner)
diorama_program(bench_store store diorama::bench_harness diorama::test_support diorama::host diorama::history)
add_dependencies(bench_store dioramad)

foreach(group scale soak)
  diorama_program(bench_${group} ${group} diorama::bench_harness diorama::test_support diorama::client)
  add_dependencies(bench_${group} dioramad)
endforeach()

diorama_library(bench_workload stream/workload diorama::base)
diorama_program(bench_stream_server stream/server diorama::bench_workload diorama::server)
diorama_program(bench_stream stream diorama::bench_harness diorama::bench_workload diorama::test_support diorama::client
  diorama::net)
add_dependencies(bench_stream bench_stream_server dioramad)

diorama_program(bench_cluster cluster diorama::bench_harness diorama::bench_workload diorama::cluster_support
  diorama::net)
target_sources(bench_cluster PRIVATE stream/crowd.cpp)
add_dependencies(bench_cluster dioramad)

pkg_check_modules(ogre IMPORTED_TARGET OGRE)
if(ogre_FOUND)
  diorama_program(bench_transforms transforms diorama::bench_harness diorama::test_support diorama::client diorama::host
    PkgConfig::ogre)
  add_dependencies(bench_transforms dioramad)
endif()

pkg_check_modules(osg IMPORTED_TARGET openscenegraph-osgViewer gl)
if(osg_FOUND AND DIORAMA_EGL)
  diorama_program(bench_render render diorama::bench_harness diorama::test_support diorama::client diorama::frames
    PkgConfig::spng PkgConfig::osg)
  add_dependencies(bench_render dioramad)
endif()
