#include "probe/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Told not to load, the loader complains only if its search finds nothing. */
static bool exists(const char *file)
{
    if (strchr(file, '/'))
        return access(file, F_OK) == 0;
    return dlopen(file, RTLD_LAZY | RTLD_NOLOAD) || !dlerror();
}

static bool try_place(Library *library, const char *file, const char *place)
{
    library->searched = text_join(library->searched, "; ", place);
    library->handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library->handle) {
        /* A library that is there and cannot load is the more useful thing to report. */
        const char *error = text_or(text_share(dlerror()), "unknown error");
        if (exists(file))
            library->problem = error;
        return false;
    }
    struct link_map *map;
    library->path =
        text_share(dlinfo(library->handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : file);
    library->problem = NULL;
    return true;
}

Library library_open(const char *soname, const char *override, const char *const *folders)
{
    const char *chosen = text_share(getenv(override));
    Library library = {.problem = textf("%s was not found", text_or(chosen, soname))};
    if (chosen) {
        try_place(&library, chosen, textf("%s (from %s)", chosen, override));
        return library;
    }
    if (try_place(&library, soname,
                  textf("%s in LD_LIBRARY_PATH and the system's library folders", soname)))
        return library;
    for (; *folders; folders++) {
        const char *file = textf("%s/%s", *folders, soname);
        if (try_place(&library, file, file))
            break;
    }
    return library;
}

bool library_bind(const Library *library, const char *symbol, void *slot)
{
    void *address = dlsym(library->handle, symbol);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}
