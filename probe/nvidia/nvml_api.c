#include "probe/nvidia/nvml_api.h"

#include "base/source.h"

#include <pthread.h>

static Nvml api;

static void load(void)
{
    static const char *const folders[] = {"/usr/local/nvidia/lib64", "/run/nvidia/driver/usr/lib64",
                                          "/usr/lib/wsl/lib", NULL};
    api.library = library_open("libnvidia-ml.so.1", "GPUTOPO_NVML_LIBRARY", folders);
    api.status = NVM_FUNCTION_NOT_FOUND;
    if (!api.library.handle)
        return;
#define BIND(name, parameters) library_bind(&api.library, #name, &api.name);
    NVML_FUNCTIONS(BIND)
#undef BIND
    if (!source_is_live())
        nvml_use_source(&api);
    if (api.nvmlInit_v2)
        api.status = api.nvmlInit_v2();
}

const Nvml *nvml(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &api;
}
