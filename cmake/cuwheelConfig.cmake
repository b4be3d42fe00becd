# find_package(cuwheel) gives cuwheel_add_plugin(), CUWHEEL_INCLUDE_DIR and CUWHEEL_PLUGIN_DIR.

# Links are resolved first, since /lib may lead to /usr/lib.
get_filename_component(_cuwheel_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_cuwheel_prefix "${_cuwheel_prefix}/../../.." ABSOLUTE)
set(CUWHEEL_INCLUDE_DIR "${_cuwheel_prefix}/include")
set(CUWHEEL_PLUGIN_DIR "${_cuwheel_prefix}/lib/cuwheel/plugins")
unset(_cuwheel_prefix)
include("${CMAKE_CURRENT_LIST_DIR}/CuwheelPlugin.cmake")
