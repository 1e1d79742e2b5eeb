# hipc's CMake package. `hipc --cmake-dir` prints the folder to give CMake as hipc_DIR.
#
#   hipc_add_binary(<target> SOURCE <file> ARCH <name>... [OUTPUT <file>]
#                   [DEFINES <name[=value]>...] [INCLUDE_DIRS <folder>...] [OPTIONS <flag>...])
#
# adds a target that compiles one file, and does so again whenever it or a header that it includes changes.
# The target's HIPC_OUTPUT property is the path of the binary.
#
#   hipc_add_executable(<target> <file>... [ARCH <name>...] [OPTIONS <flag>...])
#
# adds an ordinary executable target, whose files hipc compiles and links. The commands that configure a C++ target,
# such as target_include_directories and target_link_libraries, apply to it.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.30)

# The hint is the scripts folder of the Python environment that holds this file.
find_program(HIPC_EXECUTABLE hipc HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin" REQUIRED)

function(hipc_add_binary target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SOURCE;OUTPUT" "ARCH;DEFINES;INCLUDE_DIRS;OPTIONS")
  if(NOT arg_SOURCE OR NOT arg_ARCH OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hipc_add_binary(${target}) takes SOURCE and ARCH, "
                        "and optionally OUTPUT, DEFINES, INCLUDE_DIRS and OPTIONS")
  endif()

  if(arg_OUTPUT)
    set(output "${arg_OUTPUT}")
  elseif(arg_ARCH MATCHES "^(sm|compute)_")
    set(output "${target}.ptx")
  elseif(arg_ARCH MATCHES "^spirv")
    set(output "${target}.spv")
  else()
    set(output "${target}.hsaco")
  endif()
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  cmake_path(GET output PARENT_PATH output_folder)
  cmake_path(ABSOLUTE_PATH arg_SOURCE)

  list(TRANSFORM arg_ARCH PREPEND "--arch=")
  list(TRANSFORM arg_DEFINES PREPEND "-D")
  set(includes "")
  foreach(folder IN LISTS arg_INCLUDE_DIRS)
    cmake_path(ABSOLUTE_PATH folder)
    list(APPEND includes "-I${folder}")
  endforeach()

  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}"
    COMMAND "${HIPC_EXECUTABLE}" "${arg_SOURCE}" -o "${output}" -MD -MF "${output}.d"
            ${arg_ARCH} ${arg_DEFINES} ${includes} ${arg_OPTIONS}
    DEPENDS "${arg_SOURCE}" "${HIPC_EXECUTABLE}"
    DEPFILE "${output}.d"
    COMMENT "Compiling kernels for ${target}"
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS "${output}")
  set_target_properties(${target} PROPERTIES HIPC_OUTPUT "${output}")
endfunction()

function(hipc_add_executable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCH;OPTIONS")
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "hipc_add_executable(${target}) takes source files, and optionally ARCH and OPTIONS")
  endif()
  if(NOT CMAKE_CXX_COMPILER_LOADED OR CMAKE_VERSION VERSION_LESS 3.21)
    message(FATAL_ERROR "hipc_add_executable(${target}) needs CMake 3.21, and a project with the language CXX")
  endif()

  list(TRANSFORM arg_ARCH PREPEND "--arch=")
  # CMake puts the C++ compiler after a launcher, which makes it the value of -ccbin.
  set(launcher "${HIPC_EXECUTABLE}" ${arg_ARCH} ${arg_OPTIONS} -ccbin)
  add_executable(${target} ${arg_UNPARSED_ARGUMENTS})
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}")
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    if(source MATCHES "\\.(cu|hip)$")
      set_source_files_properties("${source}" PROPERTIES LANGUAGE CXX)
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
