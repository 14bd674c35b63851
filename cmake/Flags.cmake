include(CheckPIESupported)
check_pie_supported()

add_library(gputopo_flags INTERFACE)
target_include_directories(gputopo_flags INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(gputopo_flags INTERFACE _GNU_SOURCE GPUTOPO_VERSION="${PROJECT_VERSION}")

set(warnings -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wvla -Wundef)
if(GPUTOPO_STRICT)
    list(APPEND warnings -Werror)
endif()
target_compile_options(gputopo_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:${warnings};-fstack-protector-strong;-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.>")
target_link_options(gputopo_flags INTERFACE LINKER:-z,relro,-z,now LINKER:--as-needed)
# A name that the binary exported would replace the same name in every library that it loads.
set(CMAKE_C_VISIBILITY_PRESET hidden)
# Clang's sanitizers are static libraries, and must replace libc's allocator.
if(NOT (GPUTOPO_SANITIZE AND CMAKE_C_COMPILER_ID MATCHES Clang))
    target_link_options(gputopo_flags INTERFACE LINKER:--exclude-libs,ALL)
endif()

if(GPUTOPO_SANITIZE)
    set(sanitize -fsanitize=${GPUTOPO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_options(gputopo_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitize}>")
    target_link_options(gputopo_flags INTERFACE ${sanitize})
endif()

# gputopo_sources(NAME USES targets... FOLDERS folders... EXCEPT files...): adds the folder's C files
# to a library, and links that to just what they may use.
function(gputopo_sources name)
    cmake_parse_arguments(arg "" "" "USES;FOLDERS;EXCEPT" ${ARGN})
    list(TRANSFORM arg_FOLDERS APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c ${arg_FOLDERS})
    list(REMOVE_ITEM sources "" ${arg_EXCEPT})
    target_sources(gputopo_${name} PRIVATE ${sources})
    target_link_libraries(gputopo_${name} PUBLIC gputopo_flags ${arg_USES})
endfunction()

# The same, for a new library.
function(gputopo_library name)
    add_library(gputopo_${name} STATIC)
    gputopo_sources(${name} ${ARGN})
endfunction()

# Adds each folder that has a CMakeLists.txt, so that a new vendor changes no shared file.
function(gputopo_subfolders)
    file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
    foreach(list ${lists})
        get_filename_component(folder ${list} DIRECTORY)
        add_subdirectory(${folder})
    endforeach()
endfunction()
