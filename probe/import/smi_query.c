/* nvidia-smi -q, as text and as XML: the same facts under other names. */
#include "base/memory.h"
#include "base/number.h"
#include "probe/import/formats.h"
#include "probe/import/open_links.h"
#include "probe/import/words.h"
#include "probe/import/xml.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    NAME,
    ARCHITECTURE,
    UUID,
    SERIAL,
    PCI_IDS,
    GENERATION,
    MAX_GENERATION,
    CARD_GENERATION,
    WIDTH,
    MAX_WIDTH,
    REPLAYS,
    MEMORY,
    BAR,
    MIG,
    COMPUTE_MODE,
    C2C,
    RECOVERY,
    FABRIC,
    FABRIC_STATUS,
    FABRIC_BANDWIDTH,
    FABRIC_ROUTE,
    FABRIC_SETUP,
    FACTS
} Fact;

/* In text and in XML: the heading above it, where the key is not enough, and the key. */
static const char *const spellings[FACTS][2][2] = {
    [NAME] = {{NULL, "Product Name"}, {NULL, "product_name"}},
    [ARCHITECTURE] = {{NULL, "Product Architecture"}, {NULL, "product_architecture"}},
    [UUID] = {{NULL, "GPU UUID"}, {"gpu", "uuid"}},
    [SERIAL] = {{NULL, "Serial Number"}, {"gpu", "serial"}},
    [PCI_IDS] = {{"PCI", "Device Id"}, {NULL, "pci_device_id"}},
    [GENERATION] = {{"PCIe Generation", "Current"}, {NULL, "current_link_gen"}},
    [MAX_GENERATION] = {{"PCIe Generation", "Max"}, {NULL, "max_link_gen"}},
    [CARD_GENERATION] = {{"PCIe Generation", "Device Max"}, {NULL, "max_device_link_gen"}},
    [WIDTH] = {{"Link Width", "Current"}, {NULL, "current_link_width"}},
    [MAX_WIDTH] = {{"Link Width", "Max"}, {NULL, "max_link_width"}},
    [REPLAYS] = {{NULL, "Replays Since Reset"}, {NULL, "replay_counter"}},
    [MEMORY] = {{"FB Memory Usage", "Total"}, {"fb_memory_usage", "total"}},
    [BAR] = {{"BAR1 Memory Usage", "Total"}, {"bar1_memory_usage", "total"}},
    [MIG] = {{"MIG Mode", "Current"}, {NULL, "current_mig"}},
    [COMPUTE_MODE] = {{NULL, "Compute Mode"}, {NULL, "compute_mode"}},
    [C2C] = {{NULL, "GPU C2C Mode"}, {NULL, "c2c_mode"}},
    [RECOVERY] = {{NULL, "GPU Recovery Action"}, {NULL, "gpu_recovery_action"}},
    [FABRIC] = {{"Fabric", "State"}, {"fabric", "state"}},
    [FABRIC_STATUS] = {{"Fabric", "Status"}, {"fabric", "status"}},
    [FABRIC_BANDWIDTH] = {{"Health", "Bandwidth"}, {"health", "bandwidth"}},
    [FABRIC_ROUTE] = {{"Health", "Route Unhealthy"}, {"health", "route_unhealthy"}},
    [FABRIC_SETUP] = {{"Health", "Incorrect Configuration"}, {"health", "incorrect_configuration"}},
};

typedef struct {
    Part *part;
    bool is_xml;
    int attached;
    const char *address; /* of the GPU that is being read, or NULL */
    const char *facts[FACTS];
    const char *loss; /* the driver's words for a GPU that does not answer */
} Query;

static bool is_stated(const char *value)
{
    return value && !text_equal(value, "N/A") && !strstr(value, "Unknown Error") &&
           !strcasestr(value, "Not Supported") && !strstr(value, "Insufficient Permissions") &&
           !strstr(value, "deprecated");
}

/* A GPU's own memory follows that of its MIG instances, so the last value stands. */
static bool take_fact(Query *query, const char *heading, const char *key, const char *value)
{
    for (Fact fact = 0; fact < FACTS && query->address; fact++) {
        const char *const *spelling = spellings[fact][query->is_xml];
        if (!key || strcasecmp(key, spelling[1]) != 0 ||
            (spelling[0] && !text_equal(heading, spelling[0])))
            continue;
        value = text_until(value, "");
        if (value && (strstr(value, "GPU is lost") || strstr(value, "GPU requires reset")))
            query->loss = value;
        else
            query->facts[fact] = is_stated(value) ? value : NULL;
        return true;
    }
    return false;
}

static int number_up_to(const char *text, int most)
{
    int number = leading_number(text);
    return number > 0 && number <= most ? number : UNKNOWN;
}

static int64_t bytes_of(const char *text)
{
    int mebibytes = leading_number(text);
    return mebibytes > 0 && (ends_with(text, "MiB") || ends_with(text, "MB")) ? mebibytes * MIB
                                                                              : UNKNOWN;
}

static FabricState fabric_state(const char *const *facts)
{
    if (!facts[FABRIC])
        return FABRIC_UNKNOWN;
    if (!starts_with(facts[FABRIC], "Completed"))
        return starts_with(facts[FABRIC], "In Progress") ||
                       starts_with(facts[FABRIC], "Not Started")
                   ? FABRIC_NOT_READY
                   : FABRIC_UNKNOWN;
    if ((facts[FABRIC_STATUS] && !strcasestr(facts[FABRIC_STATUS], "Success")) ||
        (facts[FABRIC_SETUP] && !text_equal(facts[FABRIC_SETUP], "None")))
        return FABRIC_FAILED;
    return text_equal(facts[FABRIC_BANDWIDTH], "Degraded") ||
                   text_equal(facts[FABRIC_ROUTE], "True")
               ? FABRIC_DEGRADED
               : FABRIC_READY;
}

static void describe_state(Device *gpu, const Query *query)
{
    const char *const *facts = query->facts;
    if (query->loss || (facts[RECOVERY] && !text_equal(facts[RECOVERY], "None"))) {
        gpu->state = STATE_LOST;
        gpu->reason = query->loss ? query->loss
                                  : textf("the driver asks for this recovery: %s", facts[RECOVERY]);
    } else if (text_equal(facts[MIG], "Enabled")) {
        gpu->state = STATE_RESTRICTED;
        gpu->reason = "MIG is on, and an instance has only a share of the GPU";
    } else if (text_equal(facts[COMPUTE_MODE], "Prohibited")) {
        gpu->state = STATE_RESTRICTED;
        gpu->reason = "its compute mode is Prohibited";
    } else if (facts[COMPUTE_MODE]) {
        gpu->state = STATE_READY;
    }
    gpu->fabric = fabric_state(facts);
}

static void describe_slot(Link *link, const char *const *facts)
{
    enum { MOST_GENERATIONS = 7, MOST_LANES = 32 };
    link->generation = number_up_to(facts[GENERATION], MOST_GENERATIONS);
    link->max_generation = number_up_to(facts[MAX_GENERATION], MOST_GENERATIONS);
    link->card_generation = number_up_to(facts[CARD_GENERATION], MOST_GENERATIONS);
    link->width = number_up_to(facts[WIDTH], MOST_LANES);
    link->max_width = link->card_width = number_up_to(facts[MAX_WIDTH], MOST_LANES);
}

static Problem store_gpu(const Query *query)
{
    const char *const *facts = query->facts;
    Machine *machine = query->part->machine;
    int index = machine_find_pci(machine, DEVICE_GPU, query->address);
    Problem problem =
        index == NO_DEVICE ? import_device(machine, DEVICE_GPU, UNKNOWN, &index) : NULL;
    if (problem)
        return problem;
    Device *gpu = &machine->devices[index];
    if (gpu->uuid && facts[UUID] && gpu->uuid != facts[UUID])
        return textf("%s has two UUIDs; give one machine at a time", query->address);
    gpu->pci = query->address;
    gpu->vendor = "nvidia";
    gpu->architecture = text_or(facts[ARCHITECTURE], gpu->architecture);
    gpu->uuid = text_or(facts[UUID], gpu->uuid);
    gpu->serial = text_or(facts[SERIAL], gpu->serial);
    unsigned long ids = strtoul(text_or(facts[PCI_IDS], ""), NULL, 16);
    if (ids >> 16 > 0 && ids >> 16 < 0xffff)
        gpu->pci_device_id = (int)(ids >> 16);
    if (facts[MEMORY])
        gpu->memory_bytes = bytes_of(facts[MEMORY]);
    if (facts[BAR])
        gpu->bar_bytes = bytes_of(facts[BAR]);
    if (facts[REPLAYS])
        gpu->pcie_errors = leading_number(facts[REPLAYS]);
    if (facts[NAME] || facts[FABRIC] || query->loss)
        describe_state(gpu, query);
    /* The PCIe link of such a GPU carries none of its data. */
    gpu->has_host_fabric |= text_equal(facts[C2C], "Enabled");
    if (!gpu->has_host_fabric && (facts[GENERATION] || facts[WIDTH]))
        describe_slot(part_open_link(query->part, index, LINK_PCIE), facts);
    return import_name(gpu, facts[NAME]);
}

/* Stores the GPU that was being read. `address` is NULL after the last. */
static Problem next_gpu(Query *query, const char *address)
{
    bool has_facts = query->loss != NULL;
    for (Fact fact = 0; fact < FACTS; fact++)
        has_facts |= query->facts[fact] != NULL;
    Problem problem = has_facts ? store_gpu(query) : NULL;
    *query = (Query){query->part, query->is_xml, query->attached, .address = address};
    return problem;
}

static Problem finish(Query *query)
{
    Problem problem = next_gpu(query, NULL);
    Machine *machine = query->part->machine;
    machine->host.source = "nvidia-smi -q";
    if (query->attached != machine->device_count)
        query->part->listing = LISTS_SOME_UNNUMBERED;
    if (query->attached > machine->device_count)
        machine_note(machine, textf("nvidia-smi -q describes %d of %d GPUs, and gives no numbers",
                                    machine->device_count, query->attached));
    return problem;
}

static Problem read_xml(Part *part, const Element *root)
{
    Query query = {part, .is_xml = true, .attached = UNKNOWN};
    Problem problem = NULL;
    for (const Element *at = root->child; at && !problem; at = xml_following(at)) {
        const char *text = text_or(at->text, "");
        if (at->parent != root)
            take_fact(&query, at->parent->name, at->name, text);
        else if (xml_is(at, "driver_version") && is_stated(text))
            part->machine->host.software[VENDOR_NVIDIA].driver = text_until(text, "");
        else if (xml_is(at, "attached_gpus"))
            query.attached = leading_number(text_until(text, ""));
        else if (xml_is(at, "gpu") && !pci_normalise(xml_text(at, "id")))
            problem = textf("line %d: the GPU's id is not a PCI address", at->line);
        else
            problem = next_gpu(&query, pci_normalise(xml_text(at, "id")));
    }
    return problem ? problem : finish(&query);
}

static Problem claim_document(Paste *paste)
{
    return claim_xml(paste, "nvidia_smi_log", read_xml);
}

/* Pastes lose their indentation, so a key belongs to the last heading before it. */
static Problem claim_text(Paste *paste)
{
    if (!strstr(paste->text, "NVSMI LOG") && !strstr(paste->text, "Product Name") &&
        !strstr(paste->text, "Attached GPUs"))
        return NULL;
    Query query = {paste_add_part(paste), .attached = UNKNOWN};
    Lines lines = {.rest = paste->text};
    Problem problem = NULL;
    const char *heading = NULL;
    while (!problem && lines_next(&lines, SPLIT_AT_BLANKS)) {
        const char *address = lines.count == 2 && text_equal(lines.words->text, "GPU")
                                  ? pci_normalise(lines.words[1].text)
                                  : NULL;
        char *value = strchr(lines.line, ':');
        if (value)
            *value++ = '\0';
        const char *key = trim(lines.line);
        bool is_own = value != NULL;
        if (address)
            problem = next_gpu(&query, address);
        else if (!value)
            heading = text_until(key, "");
        else if (text_equal(key, "Driver Version") && lines.count == 4 && is_stated(trim(value)))
            query.part->machine->host.software[VENDOR_NVIDIA].driver = text_until(value, "");
        else if (text_equal(key, "Attached GPUs"))
            query.attached = leading_number(trim(value));
        else
            is_own = take_fact(&query, heading, key, value);
        if (is_own)
            paste_claim_line(paste, lines.start);
    }
    lines_free(&lines);
    return problem ? problem : finish(&query);
}

const InputFormat smi_query_format = {"nvidia-smi -q",
                                      {[TEXT_CLEANED] = claim_document, [TEXT_PLAIN] = claim_text}};
