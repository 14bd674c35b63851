#include "probe/linux/kernel_line.h"

#include "base/memory.h"
#include "model/device.h"
#include "model/schema.h"
#include "probe/linux/kernel_stamp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"

enum { XID_OFF_THE_BUS = 79, LONGEST_QUOTE = 300 };

static const char *after(const char *text, const char *words)
{
    const char *at = text ? strstr(text, words) : NULL;
    return at ? at + strlen(words) : NULL;
}

static int code_at(const char *text)
{
    enum { MOST_DIGITS = 5 };
    size_t digits = text ? strspn(text, DIGITS) : 0;
    return digits && digits <= MOST_DIGITS ? (int)strtol(text, NULL, 10) : UNKNOWN;
}

/* "0000:9b:00.0", "PCI:0000:9b:00" or "0x9b:0x00.0". */
static const char *address_at(const char *text)
{
    char address[24];
    int length = 0;
    if (starts_with(text, "PCI:"))
        text += strlen("PCI:");
    for (; text && *text && strchr(HEX ":.", *text) && length < COUNT_OF(address) - 1; text++)
        if (starts_with(text, "0x"))
            text++;
        else
            address[length++] = *text;
    while (length && strchr(":.", address[length - 1]))
        length--;
    address[length] = '\0';
    return pci_normalise(address);
}

static const char *word_before(const char *line, const char *end)
{
    while (end > line && (isalnum((unsigned char)end[-1]) || strchr("_-.", end[-1])))
        end--;
    return end;
}

static void know_device(KernelLine *parsed, const char *pci, DeviceKind kind)
{
    parsed->event.pci = pci;
    parsed->event.device_kind = kind;
    parsed->event.unrelated = false;
    parsed->knows_device = pci != NULL;
}

static void know_driver(KernelLine *parsed, const char *driver, const char *pci)
{
    static const struct {
        const char *name;
        DeviceKind kind;
    } drivers[] = {{"nvidia ", DEVICE_GPU},     {"amdgpu ", DEVICE_GPU},
                   {"nouveau ", DEVICE_GPU},    {"nvidia-nvswitch ", DEVICE_NVSWITCH},
                   {"mlx5_core ", DEVICE_NIC},  {"mlx4_core ", DEVICE_NIC},
                   {"bnxt_en ", DEVICE_NIC},    {"efa ", DEVICE_NIC},
                   {"pcieport ", DEVICE_OTHER}, {"vfio-pci ", DEVICE_OTHER}};
    int i = 0;
    while (i < COUNT_OF(drivers) && !starts_with(driver, drivers[i].name))
        i++;
    know_device(parsed, pci, i < COUNT_OF(drivers) ? drivers[i].kind : DEVICE_OTHER);
    /* "pci" speaks for a device that has no driver yet. */
    parsed->knows_device = pci && islower((unsigned char)*driver) && !starts_with(driver, "pci ");
    parsed->event.unrelated = parsed->knows_device && i == COUNT_OF(drivers);
}

/* A driver begins its lines with "NAME 0000:9b:00.0: ". */
static void read_driver(const char *line, KernelLine *parsed)
{
    static const int LENGTH = sizeof "0000:9b:00.0" - 1;
    for (const char *end = line; (end = strstr(end, ": ")); end++) {
        if (end - line < LENGTH || end[-2] != '.' || end[-5] != ':' || end[-8] != ':')
            continue;
        const char *address = end - LENGTH;
        while (address > line && isxdigit((unsigned char)address[-1]))
            address--;
        const char *driver = address > line ? word_before(line, address - 1) : address;
        if (!address_at(address))
            continue;
        parsed->role = LINE_ORDINARY;
        parsed->prefix_end = islower((unsigned char)*driver) ? driver : address;
        know_driver(parsed, parsed->prefix_end, address_at(address));
        return;
    }
}

static Grade grade_in(const char *text)
{
    if (strcasestr(text, "non-fatal") || strcasestr(text, "nonfatal"))
        return GRADE_NON_FATAL;
    return strstr(text, "Fatal") ? GRADE_FATAL : GRADE_UNKNOWN;
}

/* Each reader gets the line from the words that its row names. */
typedef LineRole Reader(const char *text, KernelLine *parsed);

static LineRole read_xid(const char *text, KernelLine *parsed)
{
    Event *event = &parsed->event;
    know_device(parsed, address_at(after(text, "(")), DEVICE_GPU);
    event->code = code_at(after(text, "): "));
    event->caused_by = code_at(after(text, "caused by previous Xid "));
    const char *action = after(after(text, "recovery action changed"), " to ");
    if (action)
        event->grade = strstr(action, "(None)") ? GRADE_CORRECTED : GRADE_FATAL;
    else if (strstr(text, " Link "))
        event->grade = grade_in(text);
    parsed->prefix_end = text;
    return event->pci && event->code != UNKNOWN ? LINE_EVENT : LINE_ORDINARY;
}

static LineRole read_sxid(const char *text, KernelLine *parsed)
{
    know_device(parsed, address_at(after(text, "(")), DEVICE_NVSWITCH);
    parsed->event.code = code_at(after(text, "): "));
    parsed->event.grade = grade_in(text);
    parsed->prefix_end = text;
    if (!parsed->event.pci || parsed->event.code == UNKNOWN)
        return LINE_ORDINARY;
    return strstr(text, ", Data {") || strstr(text, ", Severity ") ? LINE_ECHO : LINE_EVENT;
}

static LineRole read_nvrm(const char *text, KernelLine *parsed)
{
    const char *pci = text_or(address_at(after(text, "GPU at ")), address_at(after(text, " GPU ")));
    know_device(parsed, pci, DEVICE_GPU);
    parsed->prefix_end = text;
    if (starts_with(text, "NVRM: loading NVIDIA"))
        return LINE_DRIVER_START;
    if (pci && strstr(text, "RmInitAdapter failed")) {
        parsed->event.topic = TOPIC_START;
        return LINE_EVENT;
    }
    if (!strstr(text, "fallen off the bus"))
        return pci && strstr(text, "The NVIDIA GPU") ? LINE_ADDRESS : LINE_ORDINARY;
    parsed->event.code = XID_OFF_THE_BUS;
    return LINE_ECHO;
}

static Grade pcie_grade(const char *text)
{
    return grade_in(text) ? grade_in(text) : strstr(text, "Correct") ? GRADE_CORRECTED : 0;
}

static LineRole read_bus_error(const char *text, KernelLine *parsed)
{
    parsed->event.grade = pcie_grade(text);
    return parsed->event.pci ? LINE_EVENT : LINE_FOREIGN;
}

/* A root port announces the error, and names the device that has it. */
static LineRole read_announcement(const char *text, KernelLine *parsed)
{
    const char *pci =
        address_at(text_or(after(text, "error received: "), after(text, "received from ")));
    if (!pci || !parsed->event.pci)
        return parsed->role;
    /* Some ports give an address of zero for an error of their own. */
    if (!text_equal(pci, parsed->event.pci) && !ends_with(pci, ":00:00.0"))
        know_driver(parsed, "", pci);
    parsed->event.grade = pcie_grade(text);
    return LINE_ECHO;
}

/* The port has taken its link down, to keep an uncorrected error from spreading. */
static LineRole read_containment(const char *text, KernelLine *parsed)
{
    (void)text;
    parsed->event.grade = GRADE_FATAL;
    return parsed->event.pci ? LINE_ECHO : parsed->role;
}

/* Where the firmware handles PCIe errors, one line has the grade and a later one the device. */
static LineRole read_firmware_report(const char *text, KernelLine *parsed)
{
    parsed->prefix_end = strchr(text, '[');
    const char *grade = after(after(text, " Error "), ", type: ");
    if (grade) {
        parsed->event.grade = starts_with(grade, "fatal")         ? GRADE_FATAL
                              : starts_with(grade, "recoverable") ? GRADE_NON_FATAL
                                                                  : GRADE_CORRECTED;
        return LINE_GRADE;
    }
    know_driver(parsed, "", address_at(after(text, " device_id: ")));
    return parsed->event.pci ? LINE_ECHO : LINE_ORDINARY;
}

/* A report without a "{number}" is one that the firmware kept from the boot before. */
static LineRole read_boot_record(const char *text, KernelLine *parsed)
{
    parsed->event.earlier_boot = true;
    return read_firmware_report(text, parsed);
}

static LineRole read_amd_iommu(const char *text, KernelLine *parsed)
{
    const char *pci = address_at(after(text, "device="));
    if (!parsed->event.pci)
        parsed->prefix_end = text;
    if (pci && !text_equal(pci, parsed->event.pci))
        know_driver(parsed, "", pci);
    return parsed->event.pci ? LINE_EVENT : LINE_ORDINARY;
}

static LineRole read_intel_iommu(const char *text, KernelLine *parsed)
{
    know_driver(parsed, "", address_at(after(text, "Request device [")));
    /* Many a chipset sends an interrupt at boot that is blocked. No data is lost by it. */
    parsed->event.unrelated = strstr(text, "INTR-REMAP") != NULL;
    parsed->prefix_end = text;
    return parsed->event.pci ? LINE_EVENT : LINE_ORDINARY;
}

/* Older kernels give only a stream's number, which the log does not tie to an address. */
static LineRole read_arm_iommu(const char *text, KernelLine *parsed)
{
    know_driver(parsed, "", address_at(after(text, " client: ")));
    parsed->prefix_end = text;
    return parsed->event.pci ? LINE_EVENT : LINE_ORDINARY;
}

/* Counts of zero are printed beside those that are not. */
static bool counts_nothing(const char *text, const char *words)
{
    const char *count = strstr(text, words);
    if (count - text >= (int)strlen(" no ") && starts_with(count - strlen(" no "), " no "))
        return true;
    while (count > text && !isdigit((unsigned char)*count) && !strchr(":}", *count))
        count--;
    return count > text && count[0] == '0' && !isalnum((unsigned char)count[-1]);
}

/* "GPU reset(2) succeeded!" ends a reset, and most kernels have told its outcome before. */
static LineRole read_numbered_reset(const char *text, KernelLine *parsed)
{
    bool has_failed = strstr(text, ") failed") != NULL;
    if (!parsed->event.pci || !(has_failed || strstr(text, ") succeeded")))
        return parsed->role;
    parsed->event.topic = TOPIC_RESET;
    parsed->event.grade = has_failed ? GRADE_FATAL : GRADE_CORRECTED;
    return LINE_ECHO;
}

static LineRole read_amdgpu(const char *text, KernelLine *parsed)
{
    static const struct {
        const char *words;
        Topic topic;
        Grade grade;
    } rows[] = {{"uncorrectable hardware error", TOPIC_RAS, GRADE_FATAL},
                {"correctable hardware error", TOPIC_RAS, GRADE_CORRECTED},
                {"XGMI: Failed to add node", TOPIC_XGMI_HIVE, GRADE_FATAL},
                {"XGMI: Get topology failure", TOPIC_XGMI_HIVE, GRADE_FATAL},
                {"XGMI: Set topology failure", TOPIC_XGMI_HIVE, GRADE_FATAL},
                {"PCI error: detected callback", TOPIC_PCI_RECOVERY, GRADE_NON_FATAL},
                {"device lost from bus", TOPIC_PCI_RECOVERY, GRADE_FATAL},
                {"GPU reset succeeded", TOPIC_RESET, GRADE_CORRECTED},
                {"ASIC reset failed", TOPIC_RESET, GRADE_FATAL},
                {"GPU Recovery Failed", TOPIC_RESET, GRADE_FATAL}};
    for (int i = 0; i < COUNT_OF(rows) && parsed->event.pci; i++) {
        bool is_count = rows[i].topic == TOPIC_RAS;
        if (!strstr(text, rows[i].words))
            continue;
        if (is_count && counts_nothing(text, rows[i].words))
            break;
        parsed->event.topic =
            is_count && strcasestr(text, "xgmi") ? TOPIC_XGMI_ERRORS : rows[i].topic;
        parsed->event.grade = rows[i].grade;
        return strstr(text, " in total") ? LINE_ECHO : LINE_EVENT;
    }
    return parsed->role;
}

static const char *seconds_end(const char *at)
{
    enum { DECIMALS = 6 };
    if (*at != '[')
        return NULL;
    at += 1 + strspn(at + 1, " ");
    at += strspn(at, DIGITS);
    return *at == '.' && strspn(at + 1, DIGITS) == DECIMALS && at[DECIMALS + 1] == ']'
               ? at + DECIMALS + 1
               : NULL;
}

static bool has_kernel_prefix(const char *line)
{
    struct tm parts = {0};
    for (const char *at = line; (at = strchr(at, '[')); at++)
        if (seconds_end(at) || strptime(at, "[%a %b %d %T %Y]", &parts))
            return true;
    return kernel_record_parse(line, &(KernelRecord){0}) || strstr(line, "kernel: ") ||
           starts_with(line, "kern  :");
}

static const struct {
    const char *words;
    EventKind kind;
    Reader *read;
} readers[] = {{"NVRM: Xid (", EVENT_XID, read_xid},
               {"SXid (", EVENT_SXID, read_sxid},
               {"NVRM: ", EVENT_XID, read_nvrm},
               {"PCIe Bus Error: severity=", EVENT_AER, read_bus_error},
               {"AER: ", EVENT_AER, read_announcement},
               {"DPC: containment event", EVENT_AER, read_containment},
               {"}[Hardware Error]: ", EVENT_AER, read_firmware_report},
               {"[Hardware Error]: ", EVENT_AER, read_boot_record},
               {"AMD-Vi: Event logged [", EVENT_IOMMU, read_amd_iommu},
               {"IO_PAGE_FAULT device=", EVENT_IOMMU, read_amd_iommu},
               {"DMAR:", EVENT_IOMMU, read_intel_iommu},
               {"arm-smmu-v3 ", EVENT_IOMMU, read_arm_iommu},
               {"GPU reset(", EVENT_AMDGPU, read_numbered_reset},
               {"amdgpu ", EVENT_AMDGPU, read_amdgpu}};

bool kernel_line_matters(const char *text)
{
    for (int i = 0; i < COUNT_OF(readers); i++)
        if (strstr(text, readers[i].words))
            return kernel_line_parse(text).role > LINE_BOOT;
    return false;
}

KernelLine kernel_line_parse(const char *line)
{
    KernelLine parsed = {.prefix_end = line + strlen(line)};
    record_reset(event_fields, &parsed.event);
    if (has_kernel_prefix(line))
        parsed.role = strstr(line, " Linux version ") ? LINE_BOOT : LINE_ORDINARY;
    else if (starts_with(line, "-- Boot ") || starts_with(line, "-- Reboot --"))
        parsed.role = LINE_BOOT;
    read_driver(line, &parsed);
    for (int i = 0; i < COUNT_OF(readers); i++) {
        const char *text = strstr(line, readers[i].words);
        if (!text)
            continue;
        parsed.event.kind = readers[i].kind;
        parsed.role = readers[i].read(text, &parsed);
        break;
    }
    if (parsed.role == LINE_EVENT || parsed.role == LINE_ECHO)
        parsed.event.line = textf("%.*s", LONGEST_QUOTE, parsed.prefix_end);
    return parsed;
}
