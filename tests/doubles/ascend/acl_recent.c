/* The calls that only recent releases of AscendCL have. */
#include "acl_double.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

EXPORTED(aclrtGetVersion, int32_t *major, int32_t *minor, int32_t *patch)
{
    *major = 1;
    *minor = 17;
    *patch = 0;
    return 0;
}

EXPORTED(aclrtDeviceGetPCIBusId, int32_t id, char *text, int32_t length)
{
    int npu = npu_with_id(id);
    RULE(length >= 13, "too little room for the address");
    if (gpu_number(npu, "no_pci_address"))
        return NOT_SUPPORTED;
    snprintf(text, (size_t)length, "%s", gpu_text(npu, "pci"));
    return 0;
}

EXPORTED(aclrtGetPhyDevIdByUserDevId, int32_t id, int32_t *physical)
{
    *physical = gpu_number(npu_with_id(id), "physical");
    return 0;
}

EXPORTED(aclrtGetDevicesTopo, uint32_t id, uint32_t other, uint64_t *value)
{
    static const uint64_t bits[] = {[WIRED_BY_PCIE] = 0x10,
                                    [WIRED_BY_HCCS] = 0x01,
                                    [WIRED_BY_SIO] = 0x20,
                                    [WIRED_BY_SWITCH] = 0x40};
    *value = bits[wiring_between(npu_with_id(id), npu_with_id(other))];
    return 0;
}

EXPORTED(aclrtCreateNotify, Notify **notify, uint64_t flags)
{
    RULE(flags == 0, "a notify that the host may not use");
    *notify = calloc(1, sizeof **notify);
    (*notify)->npu = current_npu();
    owe(OWED_SIGNAL, 1);
    return 0;
}

EXPORTED(aclrtDestroyNotify, Notify *notify)
{
    RULE(!notify->awaited, "a notify was destroyed while a stream waited for it");
    free(notify);
    owe(OWED_SIGNAL, -1);
    return 0;
}

EXPORTED(aclrtWaitAndResetNotify, Notify *notify, Stream *stream, uint32_t seconds)
{
    RULE(notify->npu == current_npu(), "a notify of another device");
    RULE(seconds == 0, "the double models no time limit");
    stream_wait_for(stream, notify);
    return 0;
}

EXPORTED(aclrtRecordNotify, Notify *notify, Stream *stream)
{
    /* The host's thread is held up between the release of one NPU and this one. */
    if (gpu_has_fault(current_npu(), "starts late"))
        usleep(20000);
    RULE(notify->npu == current_npu(), "a notify of another device");
    stream_signal(stream, notify);
    return 0;
}
