/* What the probe and the benchmark both need of the CUDA runtime. */
#pragma once

#include "base/text.h"

#include <cuda_runtime_api.h>

/* NULL for success, else "what: the cause". Clears the error that the runtime keeps. */
Problem cuda_problem(cudaError_t error, const char *what);
/* Starts the driver, without a context, and counts the GPUs that it shows. */
Problem cuda_start(int *count);
/* NULL when the runtime will not say. */
const char *cuda_pci_address(int ordinal);
/* "13.0" for 13000. */
const char *cuda_version_text(int version);
