foreach(folder draw explorer report cli)
    add_subdirectory(${folder})
endforeach()
