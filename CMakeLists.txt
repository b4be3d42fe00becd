cmake_minimum_required(VERSION 3.20)
project(cuwheel VERSION 0.1.0 LANGUAGES C)

option(CUWHEEL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(CUWHEEL_FUZZ "Build the fuzzers alone; needs clang and CUWHEEL_SANITIZE" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla)
if(NOT "$ENV{CUWHEEL_WERROR}" STREQUAL OFF)
  add_compile_options(-Werror)
endif()
if(CUWHEEL_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  jansson libarchive libcrypto libcurl libelf libgit2 liblz4 libpcre2-8 libzip libzstd yaml-0.1)
find_library(ISAL_LIBRARY isal REQUIRED)
find_package(Threads REQUIRED)

file(GLOB core_sources CONFIGURE_DEPENDS core/*/*.c)
list(FILTER core_sources EXCLUDE REGEX "/main\\.c$")
if(CUWHEEL_FUZZ)
  list(FILTER core_sources INCLUDE REGEX "/core/(base|wheel)/[^/]*$")
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC core core/include)
target_compile_definitions(core PUBLIC _GNU_SOURCE CUWHEEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES ${ISAL_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

if(CUWHEEL_FUZZ)
  foreach(name binary fatbin names)
    add_executable(fuzz_${name} tests/fuzz/${name}.c)
    target_link_libraries(fuzz_${name} PRIVATE core -fsanitize=fuzzer)
  endforeach()
  return()
endif()

# The tests compile this themselves. The target gives clang-tidy its flags for all C files in tests.
add_library(pause OBJECT EXCLUDE_FROM_ALL tests/pause.c)
target_link_libraries(pause PRIVATE core)

add_executable(cuwheel core/cli/main.c)
target_link_libraries(cuwheel PRIVATE core)

# For the tests. It lies beside the program, to find the same files.
add_executable(from_spec tests/from_spec.c)
target_link_libraries(from_spec PRIVATE core)

add_executable(launcher core/launcher/main.c)
target_link_libraries(launcher PRIVATE core)
target_link_options(launcher PRIVATE -Wl,--as-needed)
set_target_properties(launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cuwheel)

set(CUWHEEL_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/core/include)
include(cmake/CuwheelPlugin.cmake)
file(GLOB plugin_folders CONFIGURE_DEPENDS plugins/*/plugin.c)
list(TRANSFORM plugin_folders REPLACE "/plugin\\.c$" "")
foreach(folder IN LISTS plugin_folders)
  cuwheel_add_plugin(${folder} DESTINATION ${PROJECT_BINARY_DIR}/lib/cuwheel/plugins)
endforeach()

include(cmake/Install.cmake)
include(cmake/Tests.cmake)
