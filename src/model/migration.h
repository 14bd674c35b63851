/* What snapshots of release 1.0 leave unsaid, and later ones state. */
#pragma once

#include "model/result.h"

void migrate_result(Result *result);
