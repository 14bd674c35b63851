/*
 * Presents the first real GPU as SPLIT_GPUS GPUs, so that the GPU-to-GPU code runs on silicon.
 * The linker's --wrap puts these functions between the product and the real CUDA runtime.
 */
#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_GPUS = 8 };

static _Thread_local int current;
static atomic_bool granted[MOST_GPUS][MOST_GPUS];

static int gpu_count(void)
{
    const char *text = getenv("SPLIT_GPUS");
    long count = text ? strtol(text, NULL, 10) : 2;
    return count < 1 || count > MOST_GPUS ? 2 : (int)count;
}

/* The second step expands names that CUDA's headers define as macros. */
#define JOIN(prefix, name) prefix##name
#define REAL(name) JOIN(__real_, name)
#define WRAP(name, parameters)                                                                     \
    __typeof__(name) REAL(name), JOIN(__wrap_, name);                                              \
    cudaError_t JOIN(__wrap_, name) parameters

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
WRAP(cudaGetDeviceCount, (int *count))
{
    cudaError_t error = REAL(cudaGetDeviceCount)(count);
    if (error == cudaSuccess && *count > 0)
        *count = gpu_count();
    return error;
}

WRAP(cudaDeviceGetPCIBusId, (char *address, int length, int device))
{
    if (device == 0)
        return REAL(cudaDeviceGetPCIBusId)(address, length, 0);
    snprintf(address, (size_t)length, "ffff:%02x:00.0", device);
    return cudaSuccess;
}

WRAP(cudaSetDevice, (int device))
{
    /* NCCL lets two ranks share a GPU if it takes them to be on different hosts. */
    if (getenv("SPLIT_HOSTS"))
        setenv("NCCL_HOSTID", (char[]){'h', (char)('0' + device), 0}, 0);
    current = device;
    return device < gpu_count() ? REAL(cudaSetDevice)(0) : cudaErrorInvalidDevice;
}

WRAP(cudaGetDevice, (int *device))
{
    *device = current;
    return cudaSuccess;
}

WRAP(cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device))
{
    return device < gpu_count() ? REAL(cudaGetDeviceProperties)(properties, 0)
                                : cudaErrorInvalidDevice;
}

WRAP(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int device))
{
    return device < gpu_count() ? REAL(cudaDeviceGetAttribute)(value, attribute, 0)
                                : cudaErrorInvalidDevice;
}

WRAP(cudaDeviceCanAccessPeer, (int *able, int device, int peer))
{
    *able = device != peer;
    return cudaSuccess;
}

WRAP(cudaDeviceEnablePeerAccess, (int peer, unsigned flags))
{
    if (peer == current || flags)
        return cudaErrorInvalidValue;
    return atomic_exchange(&granted[current][peer], 1) ? cudaErrorPeerAccessAlreadyEnabled
                                                       : cudaSuccess;
}

WRAP(cudaDeviceDisablePeerAccess, (int peer))
{
    return atomic_exchange(&granted[current][peer], 0) ? cudaSuccess
                                                       : cudaErrorPeerAccessNotEnabled;
}

WRAP(cudaMemcpyPeerAsync, (void *to, int to_device, const void *from, int from_device, size_t bytes,
                           cudaStream_t stream))
{
    return to_device == from_device ? cudaErrorInvalidValue
                                    : REAL(cudaMemcpyPeerAsync)(to, 0, from, 0, bytes, stream);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
