#include "probe/nvidia/cuda_api.h"

#include "model/device.h"

const char *cuda_version_text(int version)
{
    return textf("%d.%d", version / 1000, version % 1000 / 10);
}

static const char *driver_shortfall(void)
{
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0)
        return "no NVIDIA driver (libcuda.so.1) was found";
    return textf("the driver supports CUDA %s and this build needs CUDA %d (driver %d or newer)",
                 cuda_version_text(driver), CUDART_VERSION / 1000,
                 CUDART_VERSION >= 13000 ? 580 : 525);
}

Problem cuda_problem(cudaError_t error, const char *what)
{
    if (error == cudaSuccess)
        return NULL;
    cudaGetLastError();
    if (error == cudaErrorInsufficientDriver)
        return driver_shortfall();
    const char *words = cudaGetErrorString(error);
    if (error == cudaErrorSystemNotReady)
        words = "the system is not ready; is Fabric Manager running?";
    return textf("%s: %s (%s)", what, words, cudaGetErrorName(error));
}

Problem cuda_start(int *count)
{
    *count = 0;
    cudaError_t error = cudaGetDeviceCount(count);
    if (error != cudaErrorNoDevice)
        return cuda_problem(error, "starting CUDA");
    cudaGetLastError();
    *count = 0;
    return NULL;
}

const char *cuda_pci_address(int ordinal)
{
    char address[32] = "";
    if (cuda_problem(cudaDeviceGetPCIBusId(address, sizeof address, ordinal), "PCI address"))
        return NULL;
    return pci_normalise(address);
}
