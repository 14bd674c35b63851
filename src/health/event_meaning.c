#include "health/event_meaning.h"

#include "health/tolerances.h"

typedef struct {
    int first, last;
    Meaning meaning; /* where the line gives no grade */
} CodeRange;

/* After NVIDIA's catalogue of Xids. The last row takes the rest. */
static const CodeRange xids[] = {
    {8, 8, {AREA_APPLICATION, SEVERITY_INFO, "a program's work timed out"}},
    {11, 11, {AREA_APPLICATION, SEVERITY_INFO, "a program's bad commands"}},
    {13, 13, {AREA_APPLICATION, SEVERITY_INFO, "an exception in a program"}},
    {25, 25, {AREA_APPLICATION, SEVERITY_INFO, "a program's bad commands"}},
    {31, 31, {AREA_APPLICATION, SEVERITY_INFO, "a program's page fault"}},
    {32, 32, {AREA_PCIE, SEVERITY_WARNING, "a damaged command stream"}},
    {43, 43, {AREA_APPLICATION, SEVERITY_INFO, "a program was stopped"}},
    {45, 45, {AREA_APPLICATION, SEVERITY_INFO, "a program's work was ended"}},
    {48, 48, {AREA_GPU, SEVERITY_CRITICAL, "an uncorrectable memory error"}},
    {54, 54, {AREA_GPU, SEVERITY_CRITICAL, "auxiliary power is missing"}},
    {62, 62, {AREA_GPU, SEVERITY_CRITICAL, "a controller halted"}},
    {63, 63, {AREA_GPU, SEVERITY_INFO, "memory was marked for remapping"}},
    {64, 64, {AREA_GPU, SEVERITY_CRITICAL, "memory could not be remapped"}},
    {68, 68, {AREA_APPLICATION, SEVERITY_INFO, "an exception in a video decoder"}},
    {74, 74, {AREA_FABRIC, SEVERITY_CRITICAL, "an NVLink error"}},
    {79, 79, {AREA_PCIE, SEVERITY_CRITICAL, "fallen off the bus"}},
    {92, 92, {AREA_GPU, SEVERITY_WARNING, "many corrected memory errors"}},
    {94, 94, {AREA_GPU, SEVERITY_WARNING, "a contained memory error"}},
    {95, 95, {AREA_GPU, SEVERITY_CRITICAL, "an uncontained memory error"}},
    {109, 109, {AREA_APPLICATION, SEVERITY_INFO, "a context switch timed out"}},
    {119, 119, {AREA_GPU, SEVERITY_CRITICAL, "its firmware does not answer"}},
    {120, 120, {AREA_GPU, SEVERITY_CRITICAL, "a firmware error"}},
    {121, 121, {AREA_FABRIC, SEVERITY_INFO, "a corrected C2C error"}},
    {137, 137, {AREA_APPLICATION, SEVERITY_INFO, "a forbidden access over NVLink"}},
    {140, 140, {AREA_GPU, SEVERITY_CRITICAL, "an unrecovered memory error"}},
    {143, 143, {AREA_GPU, SEVERITY_CRITICAL, "it failed to start"}},
    {144, 150, {AREA_FABRIC, SEVERITY_CRITICAL, "an NVLink error"}},
    {154, 154, {AREA_GPU, SEVERITY_WARNING, "a new recovery action"}},
    {155, 155, {AREA_FABRIC, SEVERITY_CRITICAL, "an NVLink error"}},
    {158, 158, {AREA_GPU, SEVERITY_CRITICAL, "a fatal timeout"}},
    {167, 167, {AREA_PCIE, SEVERITY_CRITICAL, "a fatal PCIe timeout"}},
    {UNKNOWN, UNKNOWN, {AREA_GPU, SEVERITY_WARNING, NULL}},
};

static const CodeRange sxids[] = {
    {10003, 10003, {AREA_FABRIC, SEVERITY_CRITICAL, "a fault of the whole switch"}},
    {10004, 10004, {AREA_FABRIC, SEVERITY_WARNING, "overheating"}},
    {12020, 12020, {AREA_FABRIC, SEVERITY_CRITICAL, "a fault of the whole switch"}},
    {12028, 12028, {AREA_FABRIC, SEVERITY_INFO, "a forbidden access"}},
    {20001, 20001, {AREA_FABRIC, SEVERITY_INFO, "replays on a link"}},
    {20009, 20009, {AREA_FABRIC, SEVERITY_WARNING, "a high error rate on a link"}},
    {20012, 20012, {AREA_FABRIC, SEVERITY_WARNING, "a broken connection"}},
    {20034, 20034, {AREA_FABRIC, SEVERITY_WARNING, "a link went down"}},
    {22003, 22003, {AREA_FABRIC, SEVERITY_CRITICAL, "a fault of the whole switch"}},
    {22011, 22011, {AREA_FABRIC, SEVERITY_CRITICAL, "a fault of the whole switch"}},
    {23001, 23017, {AREA_FABRIC, SEVERITY_CRITICAL, "a fault of the whole switch"}},
    {UNKNOWN, UNKNOWN, {AREA_FABRIC, SEVERITY_INFO, NULL}},
};

static Meaning look_up(const CodeRange *row, const char *name, int code)
{
    while (row->first != UNKNOWN && (code < row->first || code > row->last))
        row++;
    Meaning meaning = row->meaning;
    meaning.title =
        meaning.title ? textf("%s %d (%s)", name, code, meaning.title) : textf("%s %d", name, code);
    return meaning;
}

static Meaning of_xid(const Event *event)
{
    /* A log that was cut may keep only the consequence, which names its cause. */
    Meaning meaning =
        look_up(xids, "Xid", event->caused_by == UNKNOWN ? event->code : event->caused_by);
    if (event->caused_by != UNKNOWN)
        meaning.title = textf("Xid %d after %s", event->code, meaning.title);
    else if (event->grade)
        meaning.severity = event->grade == GRADE_FATAL ? SEVERITY_CRITICAL : SEVERITY_INFO;
    return meaning;
}

static Meaning of_sxid(const Event *event)
{
    Meaning meaning = look_up(sxids, "SXid", event->code);
    if (event->grade == GRADE_FATAL)
        meaning.severity = SEVERITY_CRITICAL;
    return meaning;
}

static Severity by_grade(const Event *event)
{
    if (event->grade == GRADE_CORRECTED && (double)event->count < limit(LIMIT_LOGGED_CORRECTIONS))
        return SEVERITY_INFO;
    return event->grade == GRADE_FATAL ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static Meaning of_aer(const Event *event)
{
    return (Meaning){AREA_PCIE, by_grade(event),
                     textf("a %s%sPCIe error", grade_names[event->grade], event->grade ? " " : "")};
}

static Meaning of_iommu(const Event *event)
{
    (void)event;
    return (Meaning){AREA_IOMMU, SEVERITY_CRITICAL, "an IOMMU fault"};
}

static Meaning of_amdgpu(const Event *event)
{
    static const struct {
        Area area;
        const char *mild, *fatal;
    } topics[TOPIC_COUNT] = {
        [TOPIC_UNKNOWN] = {AREA_GPU, "an error", "a fatal error"},
        [TOPIC_RAS] = {AREA_GPU, "a corrected hardware error", "an uncorrectable hardware error"},
        [TOPIC_XGMI_ERRORS] = {AREA_FABRIC, "a corrected XGMI error",
                               "an uncorrectable XGMI error"},
        [TOPIC_XGMI_HIVE] = {AREA_FABRIC, "trouble in its XGMI hive",
                             "a failure to join its XGMI hive"},
        [TOPIC_PCI_RECOVERY] = {AREA_PCIE, "a recovery from a PCIe error", "a fatal PCIe error"},
        [TOPIC_RESET] = {AREA_GPU, "a reset", "a failed reset"}};
    return (Meaning){topics[event->topic].area, by_grade(event),
                     event->grade == GRADE_FATAL ? topics[event->topic].fatal
                                                 : topics[event->topic].mild};
}

Meaning event_meaning(const Event *event)
{
    static Meaning (*const readers[EVENT_KIND_COUNT])(const Event *) = {[EVENT_XID] = of_xid,
                                                                        [EVENT_SXID] = of_sxid,
                                                                        [EVENT_AER] = of_aer,
                                                                        [EVENT_IOMMU] = of_iommu,
                                                                        [EVENT_AMDGPU] = of_amdgpu};
    return readers[event->kind](event);
}
