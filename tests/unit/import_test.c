/* Each format, as a clean file. */
#include "support.h"

#include "model/series.h"
#include "probe/import/import.h"

static Machine *machine;

static void open_fixture(const char *name)
{
    char *text = fixture(name);
    machine_free(machine);
    machine = imported(text);
    free(text);
}

static double figure(const char *src, const char *dst, Series series)
{
    return result_figure(series_result(machine, series, id(machine, src), id(machine, dst)));
}

static const char *class_of(const char *src, const char *dst)
{
    return text_or(path_of(machine, src, dst)->class_name, "none");
}

static const Series dma = {0}, kernel = {.engine = ENGINE_KERNEL};

TEST(nvidia_smi)
{
    open_fixture("nvidia-smi-topo.txt");
    assert_string_equal(class_of("gpu2", "gpu3"), "NV4");
    assert_string_equal(class_of("gpu1", "nic0"), "PXB");
    assert_string_equal(machine->devices[id(machine, "gpu2")].cpus, "12-23,36-47");
    assert_int_equal(machine->devices[id(machine, "gpu2")].closest_numa, id(machine, "numa1"));
    open_fixture("nvidia-smi-p2p.txt");
    assert_int_equal(path_of(machine, "gpu0", "gpu1")->peer_access, ANSWER_YES);
    assert_holds(path_of(machine, "gpu0", "gpu2")->peer_reason, "chipset");
}

TEST(other_vendors_tools)
{
    open_fixture("npu-smi.txt");
    assert_string_equal(class_of("npu0", "npu1"), "HCCS");
    open_fixture("rocm-smi.txt");
    assert_string_equal(class_of("gpu0", "gpu1"), "XGMI");
    assert_string_equal(class_of("gpu0", "gpu2"), "PCIE");
    assert_int_equal(path_of(machine, "gpu0", "gpu2")->distance, 40);
    open_fixture("amd-smi.txt");
    assert_string_equal(class_of("gpu1", "gpu0"), "XGMI");
    assert_string_equal(machine->devices[id(machine, "gpu1")].pci, "0000:51:00.0");
}

TEST(xml)
{
    open_fixture("hwloc.xml");
    assert_int_equal(machine->devices[machine_find_id(machine, "numa0")].socket, 0);
    assert_string_equal(class_of("gpu0", "gpu1"), "NV12");
    open_fixture("nccl.xml");
    assert_string_equal(class_of("gpu0", "gpu1"), "NV18");
    assert_string_equal(class_of("gpu0", "nic0"), "PIX");
    assert_string_equal(class_of("gpu1", "nic0"), "SYS");
}

/* In nvbandwidth's source a write goes from the row to the column, whatever its arrow says. */
TEST(nvbandwidth)
{
    open_fixture("nvbandwidth.txt");
    assert_near(figure("numa0", "gpu1", dma), 25.2, 0);
    assert_near(figure("gpu1", "numa0", kernel), 24.2, 0);
    assert_near(figure("gpu0", "gpu1", dma), 91, 0);
    open_fixture("nvbandwidth.json");
    assert_near(figure("numa0", "gpu1", dma), 25.2, 0);
    assert_near(figure("gpu1", "numa0", (Series){.test = TEST_LATENCY, .engine = ENGINE_KERNEL}),
                802.5, 0);
}

TEST(other_benchmarks)
{
    open_fixture("p2p-sample.txt");
    assert_near(figure("gpu1", "gpu0", dma), 26.2, 0);
    assert_near(figure("gpu1", "gpu0", (Series){.no_peer = true}), 17.2, 0);
    assert_near(figure("gpu0", "gpu1", (Series){.mode = MODE_BI}), 51.1, 0);
    open_fixture("transferbench.txt");
    assert_near(figure("gpu1", "gpu0", kernel), 46.2, 0);
    assert_near(figure("numa0", "gpu1", (Series){.engine = ENGINE_CPU}), 21.2, 0);
    open_fixture("transferbench.csv");
    assert_near(figure("gpu0", "numa0", dma), 26.1, 0);
    open_fixture("rocm-bandwidth-test.txt");
    assert_near(figure("gpu1", "gpu0", dma), 39.2, 0);
    assert_near(figure("numa0", "gpu1", dma), 26.2, 0);
}

static Problem refusal(const char *text)
{
    Machine *refused = NULL;
    Bytes bytes = {allocated(strdup(text)), strlen(text)};
    Problem problem = import_bytes(bytes, &refused);
    free(bytes.data);
    machine_free(refused);
    return problem;
}

static void open_text(const char *text)
{
    Machine *next = imported(text);
    machine_free(machine);
    machine = next;
}

#define ONE_WAY "Unidirectional copy peak bandwidth GB/s\nD/D 0 1\n0 N/A 11\n1 12 300\n"

TEST(rocm_bandwidth_test_tells_cpus_from_gpus)
{
    static const char *const listings[] = {
        "Device: 0, Chip\nDevice: 1, Card\n" ONE_WAY,
        "Device: 0, Chip\nDevice: 1, Card, 0a:0.0\n" ONE_WAY,
        "Device Index: 0\nDevice Type: CPU\nDevice Name: Chip\n"
        "Device Index: 1\nDevice Type: GPU\nDevice Name: Card\nDevice  BDF: 0a:0.0\n" ONE_WAY};
    for (int i = 0; i < COUNT_OF(listings); i++) {
        open_text(listings[i]);
        assert_near(figure("gpu0", "numa0", dma), 12, 0);
        assert_string_equal(machine->devices[id(machine, "gpu0")].name, "Card");
    }
    assert_string_equal(machine->devices[id(machine, "gpu0")].pci, "0000:0a:00.0");
    open_text("Device: 0, Chip\nDevice: 1, Chip\nDevice: 2, Card, 0a:0.0\n" ONE_WAY);
    assert_int_equal(machine_count(machine, IS_ACCELERATOR), 1);
    assert_holds(refusal("Device: 1, Card\nUnidirectional copy peak bandwidth\nD/D 1\n1 300\n"),
                 "'Device: 0'");
}

TEST(a_misspelt_title_keeps_its_mode)
{
    open_text("Device: 0, CPU\nDevice: 1, Card, 0a:0.0\n" ONE_WAY
              "Bdirectional copy peak bandwidth GB/s\nD/D 0 1\n0 N/A 21\n1 21 N/A\n");
    assert_near(figure("numa0", "gpu0", dma), 11, 0);
    assert_near(figure("numa0", "gpu0", (Series){.mode = MODE_BI}), 21, 0);
    assert_int_equal(machine->note_count, 0);
}

TEST(nvbandwidth_across_nodes)
{
    open_text("GPU(row) <- GPU(column)\n 0 1\n0 N/A 71\n1 72 N/A\n"
              "SUM multinode_device_to_device_memcpy_write_ce 143\n");
    assert_near(figure("gpu0", "gpu1", dma), 71, 0);
    assert_holds(machine->notes[0], "ranks");
    open_text("Running multinode_device_to_device_bidirectional_memcpy_write_ce.\n"
              "GPU(row) <-> GPU(column) Write1\n 0 1\n0 N/A 61\n");
    assert_near(machine->results[0].forward_gb_per_s, 61, 0);
}

TEST(nvbandwidth_has_one_cpu_row)
{
    assert_holds(refusal("Running host_to_device_memcpy_ce.\nCPU(row) -> GPU(column)\n"
                         " 0 1\n0 11 12\n1 13 14\n"),
                 "line 5");
}

#define PEERS "Unidirectional P2P=Enabled Bandwidth Matrix (GB/s)\n"
#define TYPES "Link Type between two GPUs\n GPU0 GPU1\n"

TEST(a_dash_is_an_empty_cell)
{
    open_text(PEERS "D\\D 0 1\n0 — 31\n1 32 -\n");
    assert_near(figure("gpu1", "gpu0", dma), 32, 0);
    assert_int_equal(machine->result_count, 2);
}

TEST(several_runs_never_blend_silently)
{
    open_text(PEERS "D\\D 0 1\n0 900 3\n1 3 900\n" PEERS "D\\D 0 1\n0 900 31\n1 32 900\n");
    assert_near(figure("gpu0", "gpu1", dma), 31, 0);
    assert_int_equal(machine->note_count, 1);
    assert_holds(machine->notes[0], "more than one run");
    assert_holds(refusal(PEERS "D\\D 0 1\n0 900 3\n1 3 900\n" PEERS "D\\D 0 1 2\n0 900 5 5\n"),
                 "one machine at a time");
    assert_holds(refusal(TYPES "GPU0 0 PCIE\nGPU1 PCIE 0\n" TYPES "GPU0 0 XGMI\nGPU1 XGMI 0\n"),
                 "one machine at a time");
}

TEST(a_missing_cell_is_never_guessed)
{
    assert_holds(refusal("  GPU0 GPU1 GPU2\nGPU0 X NV2 SYS\nGPU1 NV2 X\nGPU2 SYS X\n"), "line ");
}

TEST(a_report_without_devices_is_refused)
{
    assert_holds(refusal("{\"nvbandwidth\": {\"testcases\": []}}"), "no devices");
    assert_non_null(refusal("{\"nvbandwidth\": {}, \"gputopo\": 1}"));
    assert_holds(refusal("<system version=\"1\"></system>"), "no devices");
}

TEST(xml_loads_no_entity)
{
    assert_holds(refusal("<!DOCTYPE system [<!ENTITY e SYSTEM \"nccl.xml\">]><system "
                         "version=\"1\"><cpu numaid=\"0\">&e;</cpu></system>"),
                 "entit");
}

TEST(limits_are_named)
{
    const char *deep = "<system version=\"1\">", *wide = "";
    for (int i = 0; i < 65; i++)
        deep = textf("%s<pci>", deep);
    assert_holds(refusal(deep), "64");
    for (int i = 0; i < 1025; i++)
        wide = textf("%s GPU%d", wide, i);
    assert_holds(refusal(textf("%s\nGPU0 X\n", wide)), "1024");
}

static const char *fixture_text(const char *name)
{
    char *text = fixture(name);
    static char *kept[4];
    static int next;
    free(kept[next % COUNT_OF(kept)]);
    return kept[next++ % COUNT_OF(kept)] = text;
}

/* The texts as one paste, with prose between them. */
static void open_together(const char *first, const char *second)
{
    Bytes paste;
    FILE *out = bytes_open(&paste);
    fprintf(out, "%s\nand {\"this\": \"log line\"}, then the <system> element:\n%s", first, second);
    fclose(out);
    open_text(paste.data);
    free(paste.data);
}

#define TWO_GPUS                                                                                   \
    "\tGPU0\tGPU1\tCPU Affinity\tNUMA Affinity\nGPU0\t X \tNV18\t0-7\t0\nGPU1\tNV18\t X "          \
    "\t8-15\t1\n"

TEST(one_paste_holds_tables_json_and_xml)
{
    open_together(TWO_GPUS, fixture_text("nvbandwidth.json"));
    assert_string_equal(class_of("gpu0", "gpu1"), "NV18");
    assert_near(figure("numa1", "gpu1", dma), 25.2, 0);
    open_together(fixture_text("nvbandwidth.json"), TWO_GPUS);
    assert_near(figure("numa1", "gpu1", dma), 25.2, 0);
    open_together(fixture_text("nccl.xml"), fixture_text("nvbandwidth.txt"));
    assert_string_equal(class_of("gpu0", "nic0"), "PIX");
    assert_near(figure("gpu0", "gpu1", dma), 91, 0);
    open_together(fixture_text("nvbandwidth.json"), fixture_text("nccl.xml"));
    assert_string_equal(machine->host.source, "NCCL topology XML and nvbandwidth");
    assert_string_equal(machine->host.software[VENDOR_NVIDIA].driver, "570.1");
}

TEST(a_damaged_document_beside_a_table_is_refused_with_its_line)
{
    assert_holds(refusal(TWO_GPUS "{\"nvbandwidth\": {\n\"testcases\": [}}"), "line 5: bad JSON");
    assert_holds(refusal(TWO_GPUS "<system version=\"1\">\n<cpu>"), "line 5: bad XML");
}

TEST(an_unknown_format_lists_the_known_ones)
{
    assert_holds(refusal("hello"), "a snapshot, hwloc XML, NCCL XML, nvidia-smi topo");
    assert_holds(refusal("hello"), "rocm-bandwidth-test or nvbandwidth");
}

#define SNAPSHOT(host, devices, result)                                                            \
    "{\"format\": \"gputopo\", \"version\": 1, \"host\": {" host "}, \"devices\": [" devices       \
    "], \"results\": [{\"test\": \"bandwidth\", " result "}]}"
#define GPU(number, bus)                                                                           \
    "{\"id\": \"gpu" #number "\", \"kind\": \"gpu\", \"pci\": \"0000:" #bus ":00.0\"}"
#define THREE GPU(0, 10) "," GPU(1, 20) "," GPU(2, 30)
#define FIRST_PAIR "\"src\": \"gpu0\", \"dst\": \"gpu1\", "

TEST(merging_keeps_both_grains_and_both_versions)
{
    open_together(SNAPSHOT("\"amd_driver\": \"6.8\"", THREE,
                           FIRST_PAIR "\"grain\": \"coarse\", \"gb_per_s\": 48"),
                  SNAPSHOT("\"hsa_runtime\": \"1.14\"", THREE,
                           FIRST_PAIR "\"grain\": \"fine\", \"gb_per_s\": 31"));
    assert_int_equal(machine->result_count, 2);
    assert_int_equal(machine->results[0].key.grain, GRAIN_COARSE);
    assert_near(machine->results[0].gb_per_s, 48, 0);
    assert_int_equal(machine->results[1].key.grain, GRAIN_FINE);
    assert_near(machine->results[1].gb_per_s, 31, 0);
    assert_int_equal(machine->note_count, 0);
    assert_string_equal(machine->host.software[VENDOR_AMD].driver, "6.8");
    assert_string_equal(machine->host.software[VENDOR_AMD].runtime, "1.14");
}

TEST(merging_follows_each_device_of_a_cell_by_its_address)
{
    open_together(SNAPSHOT("", THREE "," GPU(3, 40), FIRST_PAIR "\"gb_per_s\": 48"),
                  SNAPSHOT("", GPU(0, 40) "," GPU(1, 30) "," GPU(2, 20) "," GPU(3, 10),
                           FIRST_PAIR
                           "\"devices\": [\"gpu0\", \"gpu1\", \"gpu2\"], \"gb_per_s\": 90"));
    assert_int_equal(machine->result_count, 2);
    assert_string_equal(key_text(machine, &machine->results[1].key), "gpu1-3");
    assert_int_equal(machine->results[1].key.src, id(machine, "gpu3"));
}

TEST(merging_loses_no_failure_and_no_figure)
{
    const char *good = SNAPSHOT("", THREE, FIRST_PAIR "\"gb_per_s\": 48");
    open_together(SNAPSHOT("", THREE, FIRST_PAIR "\"status\": \"failed\", \"reason\": \"x\""),
                  good);
    assert_int_equal(machine->results[0].status, STATUS_FAILED);
    open_together(good,
                  SNAPSHOT("", THREE, FIRST_PAIR "\"status\": \"skipped\", \"reason\": \"x\""));
    assert_near(machine->results[0].gb_per_s, 48, 0);
}

TEST(utf16_keeps_every_character)
{
    static const uint_least16_t text[] =
        u"\ufeff\xd800 {\"format\": \"gputopo\", \"version\": 1, \"devices\": [], "
        u"\"host\": {\"name\": \"n\u00e9\U0001F680\"}}";
    Machine *read = NULL;
    /* With half of the closing NUL, as in a file that is cut short. */
    Bytes bytes = {memcpy(allocate(sizeof text, 1), text, sizeof text), sizeof text - 1};
    assert_works(import_bytes(bytes, &read));
    assert_string_equal(read->host.name, "n\u00e9\U0001F680");
    machine_free(read);
    free(bytes.data);
}
