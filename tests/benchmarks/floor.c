/* The least that any GPU program takes: it opens one context and exits. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    cudaError_t error = cudaFree(NULL);
    if (error != cudaSuccess)
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
    /* The product's worker also leaves the context to the kernel. */
    quick_exit(error == cudaSuccess ? EXIT_SUCCESS : EXIT_FAILURE);
}
