/* The built-in simulated machines, read from src/model/demos/. */
#pragma once

#include "base/embedded.h"
#include "model/machine.h"

extern const EmbeddedFile demo_files[];

/* Fills an empty machine. */
Problem demo_load(Machine *machine, const char *name);
/* The same, with `changes` read after it as one more demo file. */
Problem demo_load_changed(Machine *machine, const char *name, const json_t *changes);
/* A demo's file, to be released by the caller; NULL if there is none. */
json_t *demo_open(const char *name);
/* One line about a demo. */
const char *demo_description(const EmbeddedFile *file);
