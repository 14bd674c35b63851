# Stands in for tests that cannot be built here. tests/skips.py reads the line that it prints.
function(skipped_test name reason)
    add_test(NAME ${name} COMMAND sh -c "echo \"SKIPPED all: $0\"; exit 77" "${reason}")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
