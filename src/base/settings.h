/* INI files, with errors that give the line. */
#pragma once

#include "base/text.h"

/*
 * `section` is "" before the first one, and each is announced with a NULL key and value. Keys are
 * in lower case, with '_' for '-'. A problem ends the reading.
 */
typedef Problem SettingHandler(void *context, const char *section, const char *key,
                               const char *value);

Problem settings_read(const char *name, const char *text, SettingHandler *handle, void *context);
Problem settings_read_file(const char *path, SettingHandler *handle, void *context);
