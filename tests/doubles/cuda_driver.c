/* The one function of libcuda that the product calls itself. */
#include "cuda_double.h"

#include <cuda.h>
#include <unistd.h>

CUresult cuMemGetHandleForAddressRange(void *handle, CUdeviceptr dptr, size_t size,
                                       CUmemRangeHandleType handleType, unsigned long long flags)
{
    LOCKED;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const char *start = (const char *)(uintptr_t)dptr; /* NOLINT(performance-no-int-to-ptr) */
    const Block *block = block_at(start, size);
    RULE(block && block->gpu == current_gpu(), "the range is not the current GPU's");
    RULE(dptr % page == 0 && size % page == 0, "the range is not whole pages");
    RULE(handleType == CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD && !flags, "a handle that it lacks");
    if (!gpu_value(block->gpu, "dma_buf"))
        return CUDA_ERROR_NOT_SUPPORTED;
    *(int *)handle = dma_buf_export((DmaBuf){start, size});
    return CUDA_SUCCESS;
}
