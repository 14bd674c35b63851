# The product with a scripted terminal, whose symbols keep the real one from being linked.
add_executable(gputopo_scripted scripted_terminal.c ${PROJECT_SOURCE_DIR}/ui/cli/main.c)
target_link_libraries(gputopo_scripted PRIVATE ${product} gputopo_cuda)
set_target_properties(gputopo_scripted PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
