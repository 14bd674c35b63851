"""What the probe makes of sysfs, NVML and CUDA, on the doubles."""
from support.fake_node import NvidiaTest, nvswitch_gpus, pcie_gpus


class Probe(NvidiaTest):
    def test_nvswitch_node(self):
        self.node(nvswitch_gpus())
        node = self.json("topo")
        self.assertEqual((len(node.ids("gpu")), len(node.ids("nvswitch"))), (8, 4))
        self.assertEqual({(path["class"], path["peer_access"]) for path in node["paths"]
                          if path["src"][:3] == path["dst"][:3] == "gpu"}, {("NV18", True)})
        self.assertEqual(sorted(link["count"] for link in node.links("gpu3", "nvlink")),
                         [4, 4, 5, 5])
        self.assert_near(node.path("gpu0", "gpu7")["expected_gb_per_s"], 369)
        gpu = node.device("gpu5")
        self.assertEqual((gpu["pci"], gpu["closest_numa"], gpu["compute_units"], gpu["fabric"]),
                         ("0000:42:00.0", "numa1", 4, "ready"))
        self.assertEqual(node.faults(), [])

    def test_an_old_nvml_gives_the_same_graph(self):
        self.node(nvswitch_gpus(4))
        recent = self.json("topo")
        self.node(nvswitch_gpus(4), old_nvml=True)
        old = self.json("topo")
        self.assertEqual((old["links"], old["devices"]), (recent["links"], recent["devices"]))

    def test_probing_opens_no_context(self):
        self.node(nvswitch_gpus(2))
        for command in ("topo", "doctor", "check --passive"):
            self.gputopo(command)
        self.assertEqual(self.opened_gpus(), [])

    def test_pcie_classes(self):
        self.node(pcie_gpus(8))
        node = self.json("topo")
        self.assertEqual([node.path("gpu0", f"gpu{i}")["class"] for i in (1, 2, 4)],
                         ["PIX", "NODE", "SYS"])
        self.assertEqual(node.path("numa0", "numa1")["distance"], 21)

    def test_bridged_pair(self):
        gpus = pcie_gpus(4, major=8)
        gpus[0]["nvlinks"], gpus[1]["nvlinks"] = [gpus[1]["pci"]] * 12, [gpus[0]["pci"]] * 12
        self.node(gpus)
        node = self.json("topo")
        self.assertEqual([node.path("gpu1", other)["class"] for other in ("gpu0", "gpu2")],
                         ["NV12", "SYS"])

    def test_switches_that_a_hypervisor_hides_are_one_fabric(self):
        self.node(nvswitch_gpus(2, nvlinks=[""] * 18), flat=True)
        self.assertEqual(self.json("topo").path("gpu0", "gpu1")["class"], "NV18")

    def test_c2c(self):
        self.node(pcie_gpus(1, name="NVIDIA GH200 480GB", c2c=10, width=1, max_width=1), 1)
        path = self.json("topo").path("numa0", "gpu0")
        self.assertEqual(path["class"], "C2C")
        self.assert_near(path["limit_gb_per_s"], 447)

    def test_numa_node_minus_one(self):
        self.node(pcie_gpus(1, numa=-1), numa_nodes=1)
        self.assertEqual(self.json("topo").device("gpu0")["closest_numa"], "numa0")
        self.node(pcie_gpus(1, numa=-1), numa_nodes=2)
        self.assertIsNone(self.json("topo").device("gpu0")["closest_numa"])

    def test_gpus_without_a_driver_come_last_and_say_why(self):
        gpus = pcie_gpus(4)
        gpus[0]["driver"], gpus[1]["driver"] = "", "nouveau"
        self.node(gpus)
        node = self.json("topo")
        self.assertEqual(node.device("gpu0")["pci"], gpus[2]["pci"])
        self.assertIn("no kernel driver", node.device("gpu2")["reason"])
        self.assertIn("nouveau", node.device("gpu3")["reason"])

    def test_cuda_serves_when_nvml_is_absent(self):
        self.node(pcie_gpus(2))
        node = self.json("topo", GPUTOPO_NVML_LIBRARY="/nonexistent")
        self.assertEqual(node.device("gpu1")["name"], "NVIDIA L40S")
        self.assertTrue(node.path("gpu0", "gpu1")["peer_access"])

    def test_doctor_names_an_old_driver(self):
        self.node(pcie_gpus(1), old_driver=True)
        cuda = next(item for item in self.json("doctor")["backends"] if item["name"] == "cuda")
        self.assertFalse(cuda["found"])
        self.assertIn("the driver supports CUDA 11.4", cuda["detail"])

    def test_redaction(self):
        self.node(pcie_gpus(1))
        plain = self.gputopo("topo --format json").stdout
        secrets = ("GPU-5ec2e70", "1650042", f'"{self.json("topo")["host"]["name"]}"')
        for secret in secrets:
            self.assertIn(secret, plain)
            for form in ("json", "html", "md", "svg", "csv", "text"):
                report = self.gputopo(f"report --passive --redact --format {form}").stdout
                self.assertNotIn(secret, report)
