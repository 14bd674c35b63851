#include "model/schema.h"

#include "model/machine.h"

#define ROW_VERSIONS(id, name, probe, backend, driver_key, runtime_key, ...)                       \
    FIELD_AS(driver_key, Host, software[id].driver, TEXT, ALWAYS),                                 \
        FIELD_AS(runtime_key, Host, software[id].runtime, TEXT, ALWAYS),

const Field host_fields[] = {
    FIELD(Host, name, TEXT, ALWAYS),
    FIELD(Host, time, TEXT, ALWAYS),
    FIELD(Host, kernel, TEXT, ALWAYS),
    FIELD(Host, cpu, TEXT, ALWAYS),
    VENDORS(ROW_VERSIONS) FIELD(Host, virtual_pci, ANSWER, ALWAYS),
    FIELD(Host, source, TEXT, ALWAYS),
    FIELD(Host, settings, TEXT, ALWAYS),
    FIELD(Host, trouble, TEXT, WHEN_KNOWN),
    WORD_FIELD(Host, trouble_cause, cause_names, WHEN_KNOWN),
    FIELD(Host, watch_trouble, TEXT, WHEN_KNOWN),
    FIELD(Host, watched_seconds, REAL, WHEN_KNOWN),
    FIELD(Host, uptime_seconds, REAL, WHEN_KNOWN),
    FIELD(Host, busy_cpu_share, REAL, WHEN_KNOWN),
    FIELD(Host, expected_gpus, INT, WHEN_KNOWN),
    {0},
};

const Field backend_fields[] = {
    FIELD(Backend, name, TEXT, REQUIRED),   FIELD(Backend, found, FLAG, ALWAYS),
    FIELD(Backend, version, TEXT, ALWAYS),  FIELD(Backend, detail, TEXT, ALWAYS),
    FIELD(Backend, searched, TEXT, ALWAYS), {0},
};

const Field device_fields[] = {
    FIELD(Device, id, TEXT, REQUIRED),
    WORD_FIELD(Device, kind, device_kind_names, ALWAYS),
    FIELD(Device, vendor, TEXT, ALWAYS),
    FIELD(Device, name, TEXT, ALWAYS),
    FIELD(Device, pci, TEXT, ALWAYS),
    FIELD(Device, closest_numa, DEVICE, ALWAYS),
    FIELD(Device, closest_nic, DEVICE, WHEN_KNOWN),
    FIELD(Device, partition, INT, WHEN_KNOWN),
    FIELD(Device, host, TEXT, WHEN_KNOWN),
    FIELD(Device, pci_device_id, INT, WHEN_KNOWN),
    FIELD(Device, architecture, TEXT, WHEN_KNOWN),
    FIELD(Device, uuid, TEXT, WHEN_KNOWN),
    FIELD(Device, serial, TEXT, WHEN_KNOWN),
    FIELD(Device, interfaces, TEXT, WHEN_KNOWN),
    FIELD(Device, cpus, TEXT, WHEN_KNOWN),
    FIELD(Device, compute_units, INT, WHEN_KNOWN),
    FIELD(Device, memory_bytes, INT64, WHEN_KNOWN),
    FIELD(Device, memory_gb_per_s, REAL, WHEN_KNOWN),
    FIELD(Device, bar_bytes, INT64, WHEN_KNOWN),
    WORDS_AS("capabilities", Device, capabilities, SET, capability_names, WHEN_KNOWN),
    WORD_FIELD(Device, state, device_state_names, WHEN_KNOWN),
    FIELD(Device, reason, TEXT, WHEN_KNOWN),
    FIELD(Device, processes, INT, WHEN_KNOWN),
    FIELD(Device, process_names, TEXT, WHEN_KNOWN),
    FIELD(Device, socket, INT, WHEN_KNOWN),
    FIELD(Device, boot_display, FLAG, WHEN_KNOWN),
    FIELD(Device, fabric_ports, INT, WHEN_KNOWN),
    FIELD(Device, has_host_fabric, FLAG, WHEN_KNOWN),
    WORD_FIELD(Device, fabric, fabric_state_names, WHEN_KNOWN),
    FIELD(Device, iommu, TEXT, WHEN_KNOWN),
    FIELD(Device, acs_redirect, ANSWER, WHEN_KNOWN),
    FIELD(Device, pcie_errors, INT64, WHEN_KNOWN),
    FIELD(Device, fabric_errors, INT64, WHEN_KNOWN),
    FIELD(Device, fabric_corrections, INT64, WHEN_KNOWN),
    FIELD(Device, new_pcie_errors, INT64, WHEN_KNOWN),
    FIELD(Device, new_fabric_errors, INT64, WHEN_KNOWN),
    FIELD(Device, new_fabric_corrections, INT64, WHEN_KNOWN),
    FIELD(Device, dropped_fabric_links, INT, WHEN_KNOWN),
    {0},
};

const Field link_fields[] = {
    FIELD(Link, a, DEVICE, REQUIRED),
    FIELD(Link, b, DEVICE, REQUIRED),
    WORD_FIELD(Link, kind, link_kind_names, ALWAYS),
    FIELD(Link, count, INT, ALWAYS),
    FIELD(Link, max_count, INT, WHEN_KNOWN),
    FIELD(Link, generation, INT, WHEN_KNOWN),
    FIELD(Link, max_generation, INT, WHEN_KNOWN),
    FIELD(Link, width, INT, WHEN_KNOWN),
    FIELD(Link, max_width, INT, WHEN_KNOWN),
    FIELD(Link, card_generation, INT, WHEN_KNOWN),
    FIELD(Link, card_width, INT, WHEN_KNOWN),
    FIELD(Link, gb_per_s_each, REAL, WHEN_KNOWN),
    FIELD(Link, under_load, FLAG, WHEN_KNOWN),
    WORD_FIELD(Link, origin, origin_names, WHEN_KNOWN),
    {0},
};

const Field path_fields[] = {
    FIELD_AS("class", Path, class_name, TEXT, ALWAYS),
    FIELD(Path, peer_access, ANSWER, ALWAYS),
    FIELD(Path, expected_gb_per_s, REAL, ALWAYS),
    FIELD(Path, limit_gb_per_s, REAL, WHEN_KNOWN),
    WORD_FIELD(Path, medium, link_kind_names, WHEN_KNOWN),
    FIELD(Path, generation, INT, WHEN_KNOWN),
    WORD_FIELD(Path, designed_medium, link_kind_names, WHEN_KNOWN),
    FIELD(Path, peer_reason, TEXT, WHEN_KNOWN),
    FIELD(Path, distance, INT, WHEN_KNOWN),
    FIELD(Path, hops, INT, WHEN_KNOWN),
    WORD_FIELD(Path, origin, origin_names, WHEN_KNOWN),
    {0},
};

const Field result_fields[] = {
    KEY_FIELDS(Result),
    WORD_FIELD(Result, status, status_names, ALWAYS),
    FIELD(Result, reason, TEXT, WHEN_KNOWN),
    FIELD(Result, gb_per_s, REAL, ALWAYS),
    FIELD(Result, forward_gb_per_s, REAL, WHEN_KNOWN),
    FIELD(Result, reverse_gb_per_s, REAL, WHEN_KNOWN),
    FIELD(Result, latency_ns, REAL, WHEN_KNOWN),
    FIELD(Result, min, REAL, ALWAYS),
    FIELD(Result, max, REAL, ALWAYS),
    FIELD(Result, stddev, REAL, ALWAYS),
    FIELD(Result, samples, INT, ALWAYS),
    FIELD(Result, bytes, INT64, ALWAYS),
    FIELD(Result, verified, ANSWER, ALWAYS),
    FIELD(Result, threads, INT, WHEN_KNOWN),
    FIELD(Result, blocks, INT, WHEN_KNOWN),
    FIELD(Result, parallel, FLAG, WHEN_KNOWN),
    FIELD(Result, retested, FLAG, WHEN_KNOWN),
    FIELD(Result, limited_by, TEXT, WHEN_KNOWN),
    FIELD(Result, note, TEXT, WHEN_KNOWN),
    WORD_FIELD(Result, origin, origin_names, WHEN_KNOWN),
    WORD_FIELD(Result, cause, cause_names, WHEN_KNOWN),
    FIELD_AS("devices", Result, key.devices, DEVICES, WHEN_KNOWN),
    {0},
};

const Field finding_fields[] = {
    WORD_FIELD(Finding, severity, severity_names, REQUIRED),
    FIELD(Finding, code, TEXT, REQUIRED),
    FIELD(Finding, message, TEXT, ALWAYS),
    FIELD(Finding, evidence, TEXT, ALWAYS),
    FIELD(Finding, cause, TEXT, ALWAYS),
    FIELD(Finding, action, TEXT, ALWAYS),
    {0},
};

const Field proof_fields[] = {
    WORD_FIELD(Proof, what, claim_names, REQUIRED),
    FIELD(Proof, devices, DEVICES, REQUIRED),
    WORD_FIELD(Proof, state, proof_state_names, REQUIRED),
    FIELD(Proof, reason, TEXT, ALWAYS),
    FIELD(Proof, left_out, FLAG, WHEN_KNOWN),
    {0},
};
