#include "bench/kinds/method.h"

#define ROW_DECLARE(id, name, method, ...) extern const TestMethod method;
#define ROW_METHOD(id, name, method, ...) &(method),

TEST_KINDS(ROW_DECLARE)

const TestMethod *test_method(Test test)
{
    static const TestMethod *const methods[] = {TEST_KINDS(ROW_METHOD)};
    return methods[test];
}
