cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(gpusem 0.1 REQUIRED)

foreach(kind gpusem static)
  add_executable(with-${kind} ${EXAMPLE})
  target_link_libraries(with-${kind} gpusem::${kind})
endforeach()
