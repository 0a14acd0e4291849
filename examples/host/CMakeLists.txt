# Host programs that run a kernel on an installed Foothill:
#   cmake -S examples/host -B host -DCMAKE_PREFIX_PATH=PREFIX && cmake --build host
#   cd host && ./with_acl axpy.o && ./with_c_api ../examples/host/axpy.mlir
cmake_minimum_required(VERSION 3.25)
project(FoothillHostExample C CXX)
find_package(Foothill REQUIRED)

add_custom_command(OUTPUT axpy.o DEPENDS axpy.mlir
                   COMMAND Foothill::foothill compile ${PROJECT_SOURCE_DIR}/axpy.mlir -o axpy.o)
add_custom_target(kernel ALL DEPENDS axpy.o)

add_executable(with_acl with_acl.cpp)
target_link_libraries(with_acl PRIVATE Foothill::ACL)

add_executable(with_c_api with_c_api.c)
target_link_libraries(with_c_api PRIVATE Foothill::C)
