"""gputopo place, as a job script uses it."""
import os
import subprocess

from support.ascend_node import AscendTest, mesh_npus
from support.fake_node import AmdTest, NvidiaTest, amd_gpus, nvswitch_gpus
from support.product import ProductTest


def evaluated(test, arguments, **variables):
    """The variables that a shell has after eval."""
    lines = test.gputopo(f"place {arguments} --format env", **variables).stdout
    run = subprocess.run(["/bin/sh", "-euc", 'eval "$1"; /usr/bin/env', "sh", lines], env={}, cwd=test.folder,
                         capture_output=True, text=True, check=True)
    return dict(line.split("=", 1) for line in run.stdout.splitlines())


def ready(node):
    return [device["id"] for device in node["devices"]
            if device["kind"] in ("gpu", "npu") and device["state"] == "ready"]


class Choosing(ProductTest):
    def placement(self, arguments):
        return self.json(f"place {arguments}")["placement"]

    def test_ranks_have_a_node_cpus_and_a_nic(self):
        placement = self.placement("2 --demo hgx-h100 --among gpu2,5-6")
        self.assertEqual(placement["ranks"], [
            {"rank": 0, "gpu": "gpu5", "numa": "numa1", "cpus": "56-83", "nic": "nic5"},
            {"rank": 1, "gpu": "gpu6", "numa": "numa1", "cpus": "84-111", "nic": "nic6"}])
        self.assertEqual(placement["left_out"], [])

    def test_faults_are_left_out_and_named(self):
        text = self.gputopo("place 6 --demo hgx-h100-degraded").stdout
        self.assertRegex(text, r"(?s)Take gpu0-2, gpu4, gpu6.*GB/s.*simulated.*NVLS.*"
                               r"gpu3 .*x8 of x16.*gpu5 .*links-lost")
        refusal = self.gputopo("place 7 --demo hgx-h100-degraded --format env", 1)
        self.assertEqual(refusal.stdout, "")
        self.assertRegex(refusal.stderr, "only 6 are free and healthy.*gpu3.*gpu5")
        self.assertEqual(self.placement("8 --demo hgx-h100-degraded --force")["allreduce_gb_per_s"], 13 * 20)

    def test_a_snapshot_tells_what_only_measuring_shows(self):
        self.gputopo("check --demo hgx-h100-degraded -o node.json", None)
        placement = self.placement("5 --from node.json")
        self.assertEqual(placement["gpus"], ["gpu0", "gpu1", "gpu2", "gpu4", "gpu7"])
        self.assertTrue(placement["measured"])

    def test_busy_gpus_and_saved_findings_count(self):
        node = self.json("topo --demo hgx-h100")
        node.device("gpu0").update(processes=1, process_names="python")
        node["findings"].append({"severity": "warning", "code": "slow-in-fleet", "devices": ["gpu1"],
                                 "message": "slow"})
        self.write("node.json", node)
        placement = self.placement("4 --from node.json")
        self.assertEqual(placement["gpus"], ["gpu4", "gpu5", "gpu6", "gpu7"])
        self.assertEqual(placement["left_out"], [{"gpus": ["gpu0"], "reason": "busy with python"},
                                                 {"gpus": ["gpu1"], "reason": "slow (slow-in-fleet)"}])

    def nics_of(self, among, **ports):
        """The ranks' NICs on hgx-h100, where `ports` changes some NICs' ports."""
        node = self.json("topo --demo hgx-h100")
        for port in node["ports"]:
            port.update(ports.get(port["device"], {}))
        placement = self.placement(f"2 --among {among} --from {self.write('node.json', node)}")
        return [rank["nic"] for rank in placement["ranks"]]

    def test_a_rank_passes_over_a_nic_that_a_job_cannot_use(self):
        for port in ({"state": "down"}, {"link_layer": "Ethernet", "gbit_per_s": 25},
                     {"link_layer": "Ethernet"}):
            self.assertEqual(self.nics_of("gpu0-1", nic0=port), ["nic2", "nic1"], port)

    def test_two_ports_of_one_card_are_taken_last(self):
        node = self.json("topo --demo hgx-h100")
        node["ports"][0]["state"] = "down"
        node.device("nic2")["pci"] = node.device("nic1")["pci"][:-1] + "1"
        ranks = self.placement(f"2 --among gpu0-1 --from {self.write('node.json', node)}")["ranks"]
        self.assertEqual([rank["nic"] for rank in ranks], ["nic3", "nic1"])

    def test_bad_usage(self):
        for arguments, said in (("", "one number"), ("0", "from 1"), ("gpu0", "--among"),
                                ("2 3", "one number"), ("2 --among gpu9", "unknown device 'gpu9'"),
                                ("2 --format gres", "is for topo")):
            self.assertIn(said, self.gputopo(f"place {arguments} --demo hgx-h100", 2).stderr)
        self.assertIn("has only 8", self.gputopo("place 9 --demo hgx-h100", 1).stderr)

    def test_a_files_text_is_never_run(self):
        node = self.json("topo --demo hgx-h100")
        odd = "'$(touch ran)`touch ran`;touch ran;'"
        node.device("gpu0")["uuid"] = "GPU-" + odd
        node.device("gpu1")["uuid"] = "GPU-1"
        node.device("numa0")["cpus"] = "0-3," + odd
        self.write("node.json", self.write("node.json", node).read_text().replace('"mlx5_0"',
                                                                                  f'"mlx5_0{odd}"'))
        variables = evaluated(self, "2 --from node.json")
        self.assertFalse((self.folder / "ran").exists())
        self.assertEqual([variables[name] for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                                       "NCCL_IB_HCA",
                                                       "GPUTOPO_RANK1_CPUS", "GPUTOPO_SIMULATED")],
                         ["0,1", "PCI_BUS_ID", "=mlx5_1:1", "2-3", "1"])

    def test_the_cpus_are_those_that_this_process_may_use(self):
        allowed = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, {max(allowed)})
        host = self.json("topo")["host"]
        self.assertEqual(host.get("allowed_cpus", host["cores"]), str(max(allowed)))


class Nvidia(NvidiaTest):
    def test_the_runtime_sees_the_chosen_gpus(self):
        self.node(nvswitch_gpus())
        variables = evaluated(self, "2 --among gpu1,5,7")
        self.assertEqual(variables["CUDA_VISIBLE_DEVICES"], "GPU-5ec2e75,GPU-5ec2e77")
        self.assertEqual(self.opened_gpus(), [])

    def test_a_job_stays_within_what_it_was_given(self):
        self.node(nvswitch_gpus())
        given = ready(self.json("topo", CUDA_VISIBLE_DEVICES="1,2"))
        self.assertEqual(self.json("place 2", CUDA_VISIBLE_DEVICES="1,2")["placement"]["gpus"], given)
        self.assertIn("CUDA_VISIBLE_DEVICES", self.gputopo("place 3", 1, CUDA_VISIBLE_DEVICES="1,2").stderr)


class Amd(AmdTest):
    def test_without_uuids_the_runtimes_own_order_is_used(self):
        self.node(amd_gpus(8, uuid="GPU-XX")[::-1])
        for gpu in self.json("topo").ids("gpu")[:3]:
            variables = evaluated(self, f"1 --among {gpu}")
            self.assertEqual(variables["HIP_VISIBLE_DEVICES"], "0")
            self.assertEqual(ready(self.json("topo", ROCR_VISIBLE_DEVICES=variables["ROCR_VISIBLE_DEVICES"])),
                             [gpu])

    def node(self, gpus):
        for i, gpu in enumerate(gpus):
            gpu["xgmi"] = [other for other in range(len(gpus)) if other != i]
        super().node(gpus)


class Ascend(AscendTest):
    def test_a_containers_npus_are_named_by_logical_ids(self):
        npus = mesh_npus()
        for npu in npus[:4]:
            npu["unlisted"] = 1
        self.node(npus, container=True)
        chosen = ready(self.json("topo"))[1::2]
        for given in ({}, {"ASCEND_RT_VISIBLE_DEVICES": "1,2,3"}):
            variables = evaluated(self, f"2 --among {','.join(chosen)}", **given)
            self.assertEqual(variables["ASCEND_RT_VISIBLE_DEVICES"], "1,3")
        self.assertEqual(ready(self.json("topo", ASCEND_RT_VISIBLE_DEVICES="1,3")), chosen)
