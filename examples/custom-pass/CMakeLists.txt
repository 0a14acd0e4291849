cmake_minimum_required(VERSION 3.25)
project(VectorAddLowering LANGUAGES CXX)

find_package(Foothill REQUIRED)
foothill_add_plugin(VectorAddLowering VectorAddLowering.cpp)
